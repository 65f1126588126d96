//! Applies one call to the store.
//!
//! The decision is first made without the lock. Nearly always it changes nothing, and that is the end. Otherwise it is
//! made again under the lock, where the slow facts are already known, so the lock is never held across git or a wait.
//! It is released as soon as the records are saved, and the effects follow.

use anyhow::Result;
use once_cell::unsync::OnceCell;

use super::{identify, lost_parts};
use crate::host::{self, Call, Host};
use crate::live_facts::{self, LiveFacts};
use crate::rotation::{
    self, Effect, Event, FileFacts, HostFacts, Mode, Opening, Outcome, Reply, Save, Session, Settings, SwapReport,
    Verdict,
};
use crate::settings;
use crate::store::{LoadError, Receipt, Store, Writer, handover_file};
use crate::sys::{self, child};

/// Marks a failure with what it has kept back.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(super) enum Unsaved {
    #[error("this session's delivery failed, and /rotate resume tries again")]
    Delivery,
    #[error("a notice was not given")]
    Notice,
}

/// For the job. It gets the reply directly, so no receipt has to stay open.
pub fn apply(host: &dyn Host, call: &Call, part: usize) -> Result<Reply> {
    let (reply, receipts) = apply_with_receipts(host, call, part)?;
    receipts.into_iter().for_each(Receipt::close);
    Ok(reply)
}

/// The receipts are to be closed once the host has the reply.
pub(super) fn apply_with_receipts(host: &dyn Host, call: &Call, part: usize) -> Result<(Reply, Vec<Receipt>)> {
    let store = Store::open()?;
    let (live, settings) = (LiveFacts::new(&store, Some(call)), OnceCell::new());
    let decide = |stored: Option<Session>| {
        let mut session = identify::session(host, call, stored.clone())?;
        let settings = settings.get_or_init(|| settings::of(&session));
        let outcome = rotation::decide(&mut session, &call.event, part, live.facts(), settings);
        if call.is_only_for_answer && !matches!(outcome.reply.verdict, Some(Verdict::Answer(_))) {
            return None;
        }
        let never_used = stored.is_none() && matches!(call.event, Event::End { .. });
        let changed = settings.enabled && !never_used && stored.as_ref() != Some(&session);
        Some(Decision { stored, session, changed, outcome, settings })
    };

    // After a clear, one hook call for each part starts at once. The first prepares the delivery, and the others find
    // it done.
    let turn = (call.event == Event::Start(Opening::Clear)).then(|| store.wait_turn());
    // A killed hook may have left a batch half applied. This is checked first, so that the record read next is no
    // older. Tool events skip the check, since they are too frequent.
    let is_tool = matches!(call.event, Event::BeforeTool(_) | Event::AfterTool(_) | Event::SubagentTool(_));
    let may_be_behind = !is_tool && store.has_unfinished_batch();
    let stored = match store.session(&call.session) {
        Err(LoadError::Corrupt(..)) => None,
        stored => stored?,
    };
    if let (Event::Swap(SwapReport::ToolCalled { text: Some(text), .. }), Some(session)) = (&call.event, &stored)
        && settings.get_or_init(|| settings::of(session)).enabled
        && !session.lifecycle.is_off()
    {
        save_text_of_tool(text, session, &live, &store);
    }
    let (mut decision, mut receipts) = (decide(stored), Vec::new());
    if may_be_behind || decision.as_ref().is_some_and(Decision::needs_lock) {
        let unsaved = decision.as_ref().and_then(|decision| decision.if_unsaved(&call.event));
        let marked = |error: anyhow::Error| match unsaved {
            Some(unsaved) => error.context(unsaved),
            None => error,
        };
        let writer = store.lock().map_err(marked)?;
        decision = decide(load_or_set_aside(&store, &writer, call).map_err(marked)?);
        if let Some(decision) = &decision {
            receipts.extend(decision.save(&call.event, &writer).map_err(marked)?);
        }
    }
    drop(turn);
    let Some(decision) = decision else { return Ok(Default::default()) };
    for effect in &decision.outcome.effects {
        // The reply is still worth giving: the records are safe.
        if let Err(error) = decision.carry_out(effect, &store) {
            store.log(&format!("{error:#}"));
        }
    }
    let Decision { stored, session, outcome: Outcome { mut reply, .. }, settings, .. } = decision;
    if settings.enabled {
        receipts.extend(lost_parts::report_loss(stored.as_ref(), &session, &call.event, &mut reply, &store));
    }
    Ok((reply, receipts))
}

/// The rules check the text itself, so a file that cannot be written loses nothing.
fn save_text_of_tool(text: &str, session: &Session, live: &LiveFacts, store: &Store) {
    let path = session.handover_path();
    if live.may_write_handover(session)
        && live.mode(session) != Mode::Plan
        && let Err(error) = handover_file::write(&path, text)
    {
        store.log(&format!("cannot write {}: {error}", path.display()));
    }
}

fn load_or_set_aside(store: &Store, writer: &Writer, call: &Call) -> Result<Option<Session>> {
    match store.session(&call.session) {
        Err(error @ LoadError::Corrupt(..)) => {
            store.log(&format!("{error}; it is set aside"));
            writer.set_aside(&call.session).map(|()| None)
        }
        stored => Ok(stored?),
    }
}

struct Decision<'a> {
    stored: Option<Session>,
    session: Session,
    changed: bool,
    outcome: Outcome,
    settings: &'a Settings,
}

impl Decision<'_> {
    fn needs_lock(&self) -> bool {
        self.changed || !self.outcome.saves.is_empty()
    }

    fn delivers(&self, event: &Event) -> bool {
        lost_parts::delivers(self.stored.as_ref(), &self.session, event, &self.outcome.reply)
    }

    fn if_unsaved(&self, event: &Event) -> Option<Unsaved> {
        if self.delivers(event) {
            return Some(Unsaved::Delivery);
        }
        (!self.outcome.reply.user.is_empty()).then_some(Unsaved::Notice)
    }

    /// All records change together: a delivery that only one of two sessions remembered would be lost or repeated.
    fn save(&self, event: &Event, writer: &Writer) -> Result<Option<Receipt>> {
        let mut batch = writer.batch();
        if self.changed {
            batch.save(&self.session)?;
        }
        for save in &self.outcome.saves {
            match save {
                Save::Session(other) => batch.save(other)?,
                Save::Foreground(front) => batch.set_foreground(&self.session, front)?,
                Save::ModelLimit(tokens) => {
                    if let Some(model) = live_facts::model_of(&self.session) {
                        batch.set_model_limit(&model, *tokens)?;
                    }
                }
                Save::Words(key, messages) => writer.save_words(key, messages)?,
                Save::FullText(key, text) => writer.save_full_text(key, text)?,
                Save::LogEntry(key, entry) => writer.save_log_entry(key, entry)?,
            }
        }
        let carries_part = self.delivers(event) && !self.outcome.reply.agent.is_empty();
        let receipt = carries_part.then(|| batch.add_receipt(&self.session.id)).transpose()?;
        batch.commit().map(|()| receipt.map(|path| writer.hold_receipt(path)))
    }

    fn carry_out(&self, effect: &Effect, store: &Store) -> Result<()> {
        let path = self.session.handover_path();
        let in_project = |error: std::io::Error| anyhow::anyhow!("cannot make way for {}: {error}", path.display());
        match effect {
            Effect::MakeFolder => handover_file::make_folder(&path).map_err(in_project)?,
            Effect::MoveFileAside => handover_file::move_aside(&path).map_err(in_project)?,
            Effect::RemoveSetAside => handover_file::remove_previous(&path),
            Effect::KeepFileAs(name) => handover_file::keep_as(&path, name).map_err(in_project)?,
            Effect::StartJob(attempt) => {
                child::spawn_self(&["job", "--", &self.session.id.to_string(), &attempt.to_string()])?
            }
            Effect::CopyReferencedFiles { from, texts } => {
                if let Some(clearing) = host::named(&self.session.host) {
                    clearing.copy_referenced_files(from, &self.session.transcript, texts)?
                }
            }
            Effect::Prune => store.prune(&self.session.project, self.settings.archive_keep, sys::now())?,
            Effect::Log(fault) => store.log(fault),
        }
        Ok(())
    }
}
