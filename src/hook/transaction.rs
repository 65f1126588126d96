//! Applies one call to the store.
//!
//! The decision is made without the lock, so no transcript is read and no git is run under it. Nearly always it changes
//! nothing, and that is the end. Otherwise the lock is taken, and the change is saved if the records that it replaces are
//! still the same. If another call came between, the decision is made again, from the slow facts that are known by then.

use std::cell::OnceCell;

use anyhow::Result;

use super::{identify, lost_parts};
use crate::host::{self, Call, Host};
use crate::live_facts::{self, LiveFacts};
use crate::rotation::{
    self, Effect, Event, Facts, Opening, Outcome, Record, Reply, Save, Settings, Source, Stored, SwapReport, Verdict,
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
    // After a clear or a compaction, one hook call for each part starts at once. The first prepares the delivery, and
    // the others find it done.
    let turn = matches!(call.event, Event::Start(Opening::Clear | Opening::Compacted)).then(|| store.wait_turn());
    // A killed hook may have left a batch half applied, and taking the lock finishes that. Tool events skip the check,
    // since they are too frequent.
    let is_tool = matches!(call.event, Event::BeforeTool(_) | Event::AfterTool(_) | Event::SubagentTool(_));
    if !is_tool && store.has_unfinished_batch() {
        store.lock()?;
    }
    let live = LiveFacts::new(&store, Some(call));
    let settings = OnceCell::new();
    let mut receipts = Vec::new();
    let decision = loop {
        let Some(decision) = decide(host, call, part, &live, &settings)? else { return Ok(Default::default()) };
        if !decision.needs_lock() {
            break decision;
        }
        let unsaved = decision.if_unsaved(&call.event);
        match decision.save_if_current(call, &live, &mut receipts) {
            Ok(true) => break decision,
            Ok(false) => {}
            Err(error) => return Err(if let Some(unsaved) = unsaved { error.context(unsaved) } else { error }),
        }
    };
    drop(turn);
    for effect in &decision.outcome.effects {
        // The reply is still worth giving: the records are safe.
        if let Err(error) = decision.carry_out(effect, &store) {
            store.note_fault(&format!("{error:#}"));
        }
    }
    let Decision { before, record, outcome: Outcome { mut reply, .. }, settings, .. } = decision;
    if settings.enabled {
        receipts.extend(lost_parts::report_loss(before.as_ref(), &record, &call.event, &mut reply, &store));
    }
    Ok((reply, receipts))
}

/// `None` if the call is to be passed over.
fn decide<'a>(
    host: &dyn Host,
    call: &Call,
    part: usize,
    live: &LiveFacts,
    settings: &'a OnceCell<Settings>,
) -> Result<Option<Decision<'a>>> {
    live.forget_reads();
    let before = match live.store.record(&call.session) {
        Err(LoadError::Corrupt(..)) => None,
        stored => stored?,
    };
    let Some(mut record) = identify::record(host, call, before.clone()) else { return Ok(None) };
    let is_first_try = settings.get().is_none();
    let settings = settings.get_or_init(|| settings::of(record.session()));
    let facts = live.facts(settings);
    if let Event::Swap(SwapReport::ToolCalled { text: Some(text), .. }) = &call.event
        && is_first_try
    {
        save_text_of_tool(text, &record, facts, live.store);
    }
    let outcome = rotation::decide(&mut record, &call.event, part, live, facts);
    if call.is_only_for_answer && !matches!(outcome.reply.verdict, Some(Verdict::Answer(_) | Verdict::Errand(_))) {
        return Ok(None);
    }
    let never_used = before.is_none() && matches!(call.event, Event::End { .. });
    let changed = settings.enabled && !never_used && before.as_ref() != Some(&record);
    let learns_limit = outcome.saves.iter().any(|save| matches!(save, Save::ModelLimit(_)));
    let model = if learns_limit { live_facts::model_of(record.session()) } else { None };
    Ok(Some(Decision { before, record, changed, outcome, model, settings }))
}

/// The rules check the text itself, so a file that cannot be written loses nothing.
fn save_text_of_tool(text: &str, record: &Record, facts: Facts, store: &Store) {
    let session = record.session();
    let path = session.handover_path();
    let is_on = facts.settings.enabled && !session.lifecycle.is_off();
    if is_on
        && facts.files.may_write_handover(session)
        && !facts.in_plan_mode(session)
        && let Err(error) = handover_file::write(&path, text)
    {
        store.note_fault(&format!("cannot write {}: {error}", path.display()));
    }
}

fn load_or_set_aside(store: &Store, writer: &Writer, call: &Call) -> Result<Option<Record>> {
    match store.record(&call.session) {
        Err(error @ LoadError::Corrupt(..)) => {
            store.note_fault(&format!("{error}; it is set aside"));
            writer.set_aside(&call.session).map(|()| None)
        }
        stored => Ok(stored?),
    }
}

struct Decision<'a> {
    before: Option<Record>,
    record: Record,
    changed: bool,
    outcome: Outcome,
    /// The session's model, if its limit is to be saved.
    model: Option<String>,
    settings: &'a Settings,
}

// An ordinary event neither saves nor has effects. Those two stay out of line, so that it does not pay for their stack.
impl Decision<'_> {
    fn needs_lock(&self) -> bool {
        self.changed || !self.outcome.saves.is_empty() || !self.outcome.records.is_empty()
    }

    fn delivers(&self, event: &Event) -> bool {
        lost_parts::delivers(self.before.as_ref(), &self.record, event, &self.outcome.reply)
    }

    fn if_unsaved(&self, event: &Event) -> Option<Unsaved> {
        if self.delivers(event) {
            return Some(Unsaved::Delivery);
        }
        (!self.outcome.reply.user.is_empty()).then_some(Unsaved::Notice)
    }

    /// Returns false, and saves nothing, if another call has changed a record that this one is to replace.
    #[inline(never)]
    fn save_if_current(&self, call: &Call, live: &LiveFacts, receipts: &mut Vec<Receipt>) -> Result<bool> {
        let writer = live.store.lock()?;
        let others: Vec<Source> = self.outcome.records.iter().map(Stored::source).collect();
        if load_or_set_aside(live.store, &writer, call)? != self.before
            || !live.are_unchanged(&others, self.record.session())
        {
            return Ok(false);
        }
        receipts.extend(self.save(&call.event, &writer)?);
        Ok(true)
    }

    /// All records change together: a delivery that only one of two sessions remembered would be lost or repeated.
    fn save(&self, event: &Event, writer: &Writer) -> Result<Option<Receipt>> {
        self.outcome.new_items.iter().try_for_each(|item| writer.shelve(item))?;
        let mut batch = writer.batch();
        if self.changed {
            batch.save(&self.record.clone().into())?;
        }
        self.outcome.records.iter().try_for_each(|other| batch.save(other))?;
        for save in &self.outcome.saves {
            match (save, &self.model) {
                (Save::Foreground(front), _) => batch.set_foreground(self.record.session(), front)?,
                (Save::ModelLimit(tokens), Some(model)) => batch.set_model_limit(model, *tokens)?,
                (Save::ModelLimit(_), None) => {}
            }
        }
        let carries_part = self.delivers(event) && !self.outcome.reply.agent.is_empty();
        let receipt = carries_part.then(|| batch.add_receipt(&self.record.session().id)).transpose()?;
        batch.commit().map(|()| receipt.map(|path| writer.hold_receipt(path)))
    }

    #[inline(never)]
    fn carry_out(&self, effect: &Effect, store: &Store) -> Result<()> {
        let session = self.record.session();
        let path = session.handover_path();
        let in_project = |error: std::io::Error| anyhow::anyhow!("cannot make way for {}: {error}", path.display());
        match effect {
            Effect::MakeFolder => handover_file::make_folder(&path).map_err(in_project)?,
            Effect::MoveFileAside => handover_file::move_aside(&path).map_err(in_project)?,
            Effect::RemoveSetAside => handover_file::remove_previous(&path),
            Effect::KeepFileAs(name) => handover_file::keep_as(&path, name).map_err(in_project)?,
            Effect::StartJob(attempt) => {
                child::spawn_self(&["job", "--", &session.id.to_string(), &attempt.to_string()])?
            }
            Effect::CopyReferencedFiles { from, texts } => {
                if let Some(host) = host::named(&session.host) {
                    host.copy_referenced_files(from, &session.transcript, texts)?
                }
            }
            Effect::Prune => crate::store::prune(store, &session.project, self.settings.archive_keep, sys::now())?,
            Effect::NoteFault(fault) => store.note_fault(fault),
        }
        Ok(())
    }
}
