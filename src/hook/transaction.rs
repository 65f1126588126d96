//! Applies one call to the store.
//!
//! The decision is first made without the lock. Nearly always it changes nothing, and that is the end. Otherwise it is
//! made again under the lock, where the slow facts are already known, so the lock is never held across git or a wait.

use anyhow::Result;
use once_cell::unsync::OnceCell;

use super::identify;
use crate::host::{Call, Host};
use crate::rotation::{self, Effect, Event, Opening, Outcome, Reply, Session, Settings};
use crate::settings;
use crate::store::{LoadError, Store, Writer, workspace};
use crate::sys::{self, child};
use crate::world::World;

pub fn apply(host: &dyn Host, call: &Call, part: usize) -> Result<Reply> {
    let store = Store::open()?;
    let (world, settings) = (World::new(&store, Some(call)), OnceCell::new());
    let decide = |stored: Option<Session>| {
        let mut session = identify::session(host, call, stored.clone())?;
        let settings = settings.get_or_init(|| settings::load(&session.project));
        let outcome = rotation::decide(&mut session, &call.event, part, &world, settings);
        let never_used = stored.is_none() && matches!(call.event, Event::End { .. });
        let changed = settings.enabled && !never_used && stored.as_ref() != Some(&session);
        Some(Decision { session, changed, outcome, settings })
    };

    // A clear raises one entry for each part at once. The first prepares the delivery, and the others find it done.
    let _turn = (call.event == Event::Start(Opening::Clear)).then(|| store.wait_turn());
    let stored = match store.session(&call.session) {
        Err(LoadError::Corrupt(..)) => None,
        stored => stored?,
    };
    let Some(mut decision) = decide(stored) else { return Ok(Reply::default()) };
    if decision.changed || !decision.outcome.effects.is_empty() {
        let writer = store.lock()?;
        decision = decide(load_or_set_aside(&store, &writer, call)?).unwrap_or(decision);
        decision.save(&writer)?;
        for effect in &decision.outcome.effects {
            // The reply is still worth giving: the session's own record is safe.
            if let Err(error) = decision.carry_out(effect, host, &store, &writer) {
                store.log(&format!("{error:#}"));
            }
        }
    }
    Ok(decision.outcome.reply)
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
    session: Session,
    changed: bool,
    outcome: Outcome,
    settings: &'a Settings,
}

impl Decision<'_> {
    /// Comes before the effects, so that a kill in between leaves a handover resumable rather than marked as delivered.
    fn save(&self, writer: &Writer) -> Result<()> {
        if self.changed { writer.save(&self.session) } else { Ok(()) }
    }

    fn carry_out(&self, effect: &Effect, host: &dyn Host, store: &Store, writer: &Writer) -> Result<()> {
        let path = self.session.handover_path();
        let in_project = |error: std::io::Error| anyhow::anyhow!("cannot make way for {}: {error}", path.display());
        match effect {
            Effect::Save(other) => writer.save(other)?,
            Effect::TakeSeat(seat) => writer.take_seat(&self.session, seat)?,
            Effect::MakeFolder => workspace::make_folder(&path).map_err(in_project)?,
            Effect::MoveFileAside => workspace::move_aside(&path).map_err(in_project)?,
            Effect::RemoveSetAside => workspace::remove_previous(&path),
            Effect::StartJob(attempt) => {
                child::spawn_self(&["job", "--", &self.session.id.to_string(), &attempt.to_string()])?
            }
            Effect::CopyNamedFiles { from, texts } => {
                host.console().copy_named_files(from, &self.session.transcript, texts)?
            }
            Effect::Prune => writer.prune(&self.session.project, self.settings.archive_keep, sys::now())?,
            Effect::Log(fault) => store.log(fault),
        }
        Ok(())
    }
}
