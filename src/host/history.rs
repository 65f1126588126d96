//! Reads a session's whole record into a [`History`], once and by streaming.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::handover::{Chronicle, History};
use crate::rotation::words::{SIGNATURE, clearing};
use crate::rotation::{Command, Then};
use crate::sys::lines;

/// One host's part in that.
pub trait Reader {
    fn needles(&self) -> &'static [&'static str];
    /// Of the further lines that a recovery reads.
    fn conversation_needles(&self) -> &'static [&'static str];
    fn read_line(&self, line: &[u8], reading: &mut Reading);
    /// Further files of the same kind, such as subagents'.
    fn side_files(&self, _transcript: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
    /// Adds what the host keeps outside its transcripts.
    fn read_beside(&self, transcript: &Path, chronicle: &mut Chronicle);
}

pub struct Reading {
    pub chronicle: Chronicle,
    /// Calls whose result has not come yet, by id.
    pub pending: HashMap<String, Pending>,
}

pub enum Pending {
    Edit(PathBuf),
    Command(String),
    Subagent(String),
}

impl Reading {
    pub fn new(chronicle: Chronicle) -> Self {
        Self { chronicle, pending: HashMap::new() }
    }

    /// Takes a prompt that the host attributes to the user, unless rotate sent it or answered it.
    pub fn typed(&mut self, prompt: String) {
        let is_ours = prompt.starts_with(SIGNATURE)
            || [Then::Continue, Then::Wait].map(clearing::kickoff).contains(&prompt.as_str());
        let says_nothing = Command::typed(&prompt)
            .is_some_and(|command| !matches!(command, Command::Write { focus } if !matches!(&*focus, "" | "continue")));
        if !is_ours && !says_nothing && !prompt.trim().is_empty() {
            self.chronicle.typed(prompt);
        }
    }
}

pub fn read(reader: &dyn Reader, transcript: &Path, sought: &[String], patience: Duration) -> History {
    let (mut reading, deadline) = (Reading::new(Chronicle::seeking(sought)), Instant::now() + patience);
    let mut read_in_time = |file: &Path| {
        let too_late = |line: &[u8]| {
            reader.read_line(line, &mut reading);
            (Instant::now() > deadline).then_some(())
        };
        lines::find_from(file, 0, reader.needles(), too_late).is_none()
    };
    let complete = read_in_time(transcript) && reader.side_files(transcript).iter().all(|file| read_in_time(file));
    if complete {
        reader.read_beside(transcript, &mut reading.chronicle);
    }
    reading.chronicle.history.gap = match (transcript.is_file(), complete) {
        (false, _) => Some("the earlier session's transcript is not there"),
        (_, false) => {
            Some("the transcript could not be read to its end within the time limit, so its later part is missing")
        }
        _ => None,
    };
    reading.chronicle.finish()
}
