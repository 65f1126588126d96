//! Boils transcripts down to their model calls, several files at a time. Each file is streamed once.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::host::format::Billed;
use crate::host::{self, Host};
use crate::rescue::progress;
use crate::rotation::{Millis, ModelCall};
use crate::sys::{files, lines};

/// Each thread holds a line in memory, and more than these would wait for the disk.
const MAX_THREADS: usize = 8;
/// The clock and the progress are looked at after this many bytes.
const STRIDE: u64 = 1_000_000;
const REDRAW: Duration = Duration::from_millis(100);
const BYTES_PER_OUTPUT_TOKEN: u64 = 4;

/// The main agent's model calls in one session or chain.
pub struct Recording {
    pub path: PathBuf,
    pub host: &'static dyn Host,
    /// The model's context window, if the transcript names it.
    pub window: Option<u64>,
    pub model: Option<String>,
    pub calls: Vec<Call>,
    /// Some of its lines are not whole. The others count.
    pub is_damaged: bool,
}

pub struct Call {
    /// The same in every copy of the call.
    key: u64,
    pub at: Millis,
    pub size: u64,
    pub cached: u64,
    pub cached_for_an_hour: u64,
    output: u64,
    reply_bytes: u64,
    /// The characters that the user typed since the call before.
    pub typed: usize,
    pub follows_replacement: bool,
    /// A fork's history shapes its context, but was paid for in the session that it came from.
    pub is_counted_elsewhere: bool,
}

impl Call {
    /// Older hosts record the output from before the reply was complete.
    pub fn output(&self) -> u64 {
        self.output.max(self.reply_bytes / BYTES_PER_OUTPUT_TOKEN)
    }
}

#[derive(Serialize)]
pub struct LeftOut {
    pub path: PathBuf,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoUsage,
    Subagent,
    Copy,
    Damaged,
    Unreadable,
    OutOfTime,
}

/// Every call counts in one of the recordings only.
pub fn read_all(files: &[PathBuf], deadline: Option<Instant>, bar: progress::Maker) -> (Vec<Recording>, Vec<LeftOut>) {
    let mut recordings = Vec::new();
    let mut left_out = Vec::new();
    for (path, result) in read_in_parallel(files, deadline, bar) {
        match result {
            Ok(recording) => recordings.push(recording),
            Err(reason) => left_out.push(LeftOut { path: path.to_owned(), reason }),
        }
    }
    recordings.sort_by_cached_key(|recording| (Reverse(recording.calls.len()), recording.path.clone()));
    let mut seen = HashSet::new();
    recordings.retain_mut(|recording| {
        for call in &mut recording.calls {
            call.is_counted_elsewhere = !seen.insert(call.key);
        }
        let is_copy = recording.calls.iter().all(|call| call.is_counted_elsewhere);
        if is_copy {
            left_out.push(LeftOut { path: recording.path.clone(), reason: Reason::Copy });
        }
        !is_copy
    });
    left_out.sort_by(|one, other| one.path.cmp(&other.path));
    (recordings, left_out)
}

/// Joins a chain's sessions into one recording, in which each clear is a replacement of the context.
pub fn read_chain(transcripts: &[PathBuf], deadline: Option<Instant>) -> Option<Recording> {
    let mut calls = Vec::new();
    let mut seen = HashSet::new();
    let mut last = None;
    for path in transcripts {
        let mut recording = match read(path, deadline, &AtomicU64::new(0)) {
            Ok(recording) => recording,
            Err(Reason::NoUsage) => continue,
            Err(_) => return None,
        };
        recording.calls[0].follows_replacement = true;
        calls.extend(recording.calls.drain(..).filter(|call| seen.insert(call.key)));
        last = Some(recording);
    }
    Some(Recording { calls, ..last? })
}

fn read_in_parallel<'a>(
    files: &'a [PathBuf],
    deadline: Option<Instant>,
    bar: progress::Maker,
) -> Vec<(&'a Path, Result<Recording, Reason>)> {
    let total = files.iter().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    let mut bar = bar("Reading", total);
    let next_file = &AtomicUsize::new(0);
    let bytes_read = &AtomicU64::new(0);
    let (sender, receiver) = mpsc::channel();
    let mut results = Vec::new();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
            let sender = sender.clone();
            scope.spawn(move || {
                while let Some(path) = files.get(next_file.fetch_add(1, Relaxed)) {
                    let _ = sender.send((path.as_path(), read(path, deadline, bytes_read)));
                }
            });
        }
        drop(sender);
        loop {
            match receiver.recv_timeout(REDRAW) {
                Ok(result) => results.push(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            bar.move_to(bytes_read.load(Relaxed).min(total));
        }
    });
    results
}

/// A recording has at least one call.
fn read(path: &Path, deadline: Option<Instant>, bytes_read: &AtomicU64) -> Result<Recording, Reason> {
    if has_passed(deadline) {
        return Err(Reason::OutOfTime);
    }
    files::open(path).map_err(|_| Reason::Unreadable)?;
    let mut reader = Reader::default();
    let mut unreported = 0;
    let too_late = lines::find_from(path, 0, lines::EVERY_LINE, |line| {
        reader.take(line);
        unreported += line.len() as u64;
        if unreported < STRIDE {
            return None;
        }
        bytes_read.fetch_add(std::mem::take(&mut unreported), Relaxed);
        has_passed(deadline).then_some(())
    });
    bytes_read.fetch_add(unreported, Relaxed);
    if too_late.is_some() { Err(Reason::OutOfTime) } else { reader.finish(path) }
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() > deadline)
}

#[derive(Default)]
struct Reader {
    /// The first host that understands a line is taken to have written the file.
    host: Option<&'static dyn Host>,
    window: Option<u64>,
    model: Option<String>,
    calls: Vec<Call>,
    /// Where each call stands, by its key.
    places: HashMap<u64, usize>,
    typed: usize,
    was_replaced: bool,
    has_subagents_calls: bool,
    is_damaged: bool,
}

impl Reader {
    fn take(&mut self, line: &[u8]) {
        let row = line.trim_ascii();
        // The host may be writing the last line at this moment.
        if !row.is_empty() && line.ends_with(b"\n") && !(row.starts_with(b"{") && row.ends_with(b"}")) {
            self.is_damaged = true;
        }
        let hosts = self.host.as_ref().map_or(&host::ALL[..], std::slice::from_ref);
        let found = hosts.iter().find_map(|host| Some((*host, (host.transcript_format().billed)(line)?)));
        let Some((host, billed)) = found else { return };
        self.host = Some(host);
        match billed {
            Billed::Typed(chars) => self.typed += chars,
            Billed::Replacement => self.was_replaced = true,
            Billed::Reply { call, bytes, cached_for_an_hour } => {
                if self.calls.is_empty() {
                    self.window = (host.transcript_format().usage)(line).flatten().and_then(|usage| usage.window);
                    self.model = (host.transcript_format().model)(line);
                }
                self.take_reply(call, bytes, cached_for_an_hour);
            }
        }
    }

    fn take_reply(&mut self, call: ModelCall, bytes: u64, cached_for_an_hour: u64) {
        self.has_subagents_calls |= call.size.is_none();
        let Some(size) = call.size.filter(|size| *size > 0) else { return };
        // Some gateways give the same id to different replies.
        let mut hasher = DefaultHasher::new();
        (&call.id, size).hash(&mut hasher);
        let key = hasher.finish();
        match self.places.entry(key) {
            // A reply may take several rows. A row of an earlier reply has only been written again.
            Entry::Occupied(place) if *place.get() + 1 == self.calls.len() => {
                let known = &mut self.calls[*place.get()];
                known.output = known.output.max(call.output);
                known.reply_bytes += bytes;
            }
            Entry::Occupied(_) => {}
            Entry::Vacant(place) => {
                place.insert(self.calls.len());
                self.calls.push(Call {
                    key,
                    at: call.at,
                    size,
                    cached: call.cached.min(size),
                    cached_for_an_hour,
                    output: call.output,
                    reply_bytes: bytes,
                    typed: std::mem::take(&mut self.typed),
                    follows_replacement: std::mem::take(&mut self.was_replaced),
                    is_counted_elsewhere: false,
                });
            }
        }
    }

    fn finish(self, path: &Path) -> Result<Recording, Reason> {
        let Self { window, model, calls, is_damaged, .. } = self;
        match self.host {
            Some(host) if !calls.is_empty() => {
                Ok(Recording { path: path.to_owned(), host, window, model, calls, is_damaged })
            }
            _ if self.has_subagents_calls => Err(Reason::Subagent),
            _ if is_damaged => Err(Reason::Damaged),
            _ => Err(Reason::NoUsage),
        }
    }
}
