//! The answers that a look at a transcript's end gives.

use std::cell::OnceCell;
use std::time::Duration;

use super::memo::Memo;
use super::sessions::{format, host_of};
use crate::host::{Call, transcript};
use crate::rotation::*;
use crate::sys::{self, files, lines};

/// Hosts write a model call to the transcript up to 0.3 s late.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(400);

pub struct LiveTranscript<'a> {
    call: Option<&'a Call>,
    known: Known,
}

/// Slow answers are kept, so that a decision which has to be made again costs little.
#[derive(Default)]
struct Known {
    caught_up: OnceCell<()>,
    why_no_size: OnceCell<Option<String>>,
    has_scheduled_command: OnceCell<bool>,
    bytes: Memo<SessionId, u64>,
    at_limit: Memo<SessionId, bool>,
    activity: Memo<(SessionId, TranscriptMark), Vec<Activity>>,
}

impl<'a> LiveTranscript<'a> {
    pub fn new(call: Option<&'a Call>) -> Self {
        Self { call, known: Known::default() }
    }

    /// What is decided at the end of a turn or at a swap has to rest on all that came before.
    pub fn catch_up_if_due(&self, session: &Session) {
        if self
            .call
            .is_some_and(|call| matches!(call.event, Event::Stop { .. }) || call.stated.last_message_at.is_some())
        {
            self.catch_up(session);
        }
    }

    /// A fork that compacts at once gets its copy of the parent's rows only while the hooks of that compaction run.
    fn await_copy(&self, session: &Session) {
        let has_compacted = |call: &&Call| call.session == session.id && call.event == Event::Start(Opening::Compacted);
        if let Some(call) = self.call.filter(|_| session.lineage.awaits_copy()).filter(has_compacted) {
            let waited = Duration::from_millis((sys::now() - call.at).try_into().unwrap_or(0));
            std::thread::sleep(TRANSCRIPT_LAG.saturating_sub(waited));
        }
    }
}

impl TranscriptFacts for LiveTranscript<'_> {
    fn usage(&self, session: &Session) -> Option<Usage> {
        self.await_copy(session);
        transcript::newest_usage(format(session), &session.transcript)
    }

    fn first_usage(&self, session: &Session) -> Option<Usage> {
        transcript::first_usage(format(session), &session.transcript, session.origin.began())
    }

    fn why_no_size(&self, session: &Session) -> Option<String> {
        let find_cause = || {
            std::thread::sleep(TRANSCRIPT_LAG);
            let path = session.transcript.display();
            match files::open(&session.transcript) {
                Err(error) => Some(format!("the transcript {path} cannot be read ({error})")),
                Ok(_) if self.usage(session).is_some() => None,
                Ok(_) => Some(format!(
                    "the transcript {path} gives no token count for the latest model calls. Some gateways report zero, \
                     and another version of the host may write it differently"
                )),
            }
        };
        self.known.why_no_size.get_or_init(find_cause).clone()
    }

    fn bytes(&self, session: &Session) -> u64 {
        // The transcript's content is read only once too. Rows between that and a later size would be in neither leg.
        self.known.bytes.get(session.id.clone(), || session.transcript.metadata().map_or(0, |metadata| metadata.len()))
    }

    fn first_time(&self, session: &Session) -> Option<Millis> {
        transcript::first_time(&session.transcript)
    }

    fn catch_up(&self, session: &Session) {
        let Some(call) = self.call.filter(|call| call.session == session.id) else { return };
        // The host notes only these hooks in its transcript, so another would wait in vain.
        let is_noted = matches!(call.event, Event::Stop { .. } | Event::Prompt(_) | Event::BeforeTool(_))
            && !call.stated.is_without_hook;
        if let Some((at, host)) = call.stated.last_message_at.or(is_noted.then_some(call.at)).zip(host_of(session)) {
            self.known.caught_up.get_or_init(|| host.await_transcript(&session.transcript, at));
        }
    }

    fn activity_since(&self, session: &Session, mark: TranscriptMark) -> Vec<Activity> {
        self.catch_up_if_due(session);
        let read = || transcript::activity_since(format(session), &session.transcript, mark);
        self.known.activity.get((session.id.clone(), mark), read)
    }

    fn is_at_usage_limit(&self, session: &Session) -> bool {
        let read = || lines::find_last(&session.transcript, format(session).limit_needles, format(session).hit_limit);
        self.known.at_limit.get(session.id.clone(), || read().unwrap_or(false))
    }

    fn is_stop_hooks_prompt(&self, session: &Session) -> bool {
        let Some((turn, call)) = host_of(session).zip(self.call) else { return false };
        self.catch_up(session);
        turn.is_stop_hooks_prompt(&session.transcript, matches!(call.event, Event::Prompt(Prompt::Command(_))))
    }

    fn has_scheduled_command(&self, session: &Session) -> bool {
        let Some(Event::Prompt(Prompt::Command(command))) = self.call.map(|call| &call.event) else { return false };
        let ask = || host_of(session).is_some_and(|host| host.has_scheduled_command(session, command));
        *self.known.has_scheduled_command.get_or_init(ask)
    }

    fn agent_received(&self, session: &Session, offset: u64, text: &str) -> Option<bool> {
        self.catch_up_if_due(session);
        host_of(session)?.agent_received(&session.transcript, offset, text)
    }
}
