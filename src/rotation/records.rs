//! All that rotate remembers of a session, and one event's view of every stored record.

use std::cmp::Reverse;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::rotation::base::{Cause, Facts, Millis, SearchRequest, Session, SessionId, Source, Step};
use crate::rotation::delivery::{Inbox, Parcel};
use crate::rotation::guard::{Guard, Watch};
use crate::rotation::note::{Destination, Handover};
use crate::rotation::switch::{self, Prospect, Switch, review};
use crate::rotation::work::Work;

/// Each room's state for one session. The stored form is derived from these types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub work: Work,
    pub inbox: Inbox,
    pub switch: Switch,
    pub guard: Guard,
    /// The rows of the last list that the user saw, which `/rotate resume N` refers to.
    pub last_list: Vec<Source>,
}

impl Record {
    pub fn new(session: Session) -> Self {
        Self {
            work: Work::new(session),
            inbox: Inbox::default(),
            switch: Switch::default(),
            guard: Guard::default(),
            last_list: Vec::new(),
        }
    }

    pub fn session(&self) -> &Session {
        &self.work.session
    }

    pub fn handover(&self) -> Option<&Handover> {
        self.work.handover()
    }

    pub fn watch(&mut self) -> Watch<'_> {
        Watch { guard: &mut self.guard, switch: &mut self.switch, work: &mut self.work }
    }

    pub fn prospect<'a>(&'a self, facts: Facts<'a>) -> Prospect<'a> {
        Prospect::of(&self.switch, &self.work, facts)
    }

    pub fn request_handover(&mut self, step: &mut Step) -> Destination {
        switch::request_handover(&self.switch, &mut self.work, step)
    }

    pub fn outdate(&mut self, cause: Cause, facts: Facts) {
        review::outdate(&mut self.switch, &mut self.work, cause, facts);
    }

    /// For a cause that the user need not hear of, as when they have just asked for another handover.
    pub fn outdate_quietly(&mut self, cause: Cause, facts: Facts) {
        self.outdate(cause, facts);
        if let Some(handover) = &mut self.work.note.handover {
            handover.take_untold_cause();
        }
    }

    /// Looks at the handover's file and the transcript again, in this session's own event.
    pub fn review(&mut self, step: &mut Step) {
        review::review(&mut self.switch, &mut self.work, step.facts).tell_user(step);
    }

    /// The record as it stands once its file and its transcript have been looked at again.
    pub fn reviewed(mut self, facts: Facts) -> Self {
        let _only_its_own_user_is_told = review::review(&mut self.switch, &mut self.work, facts);
        self
    }
}

/// What one file in the store holds: a session's record, or a handover that is no session's present one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    Session(Box<Record>),
    Parcel(Box<Parcel>),
}

impl From<Record> for Stored {
    fn from(record: Record) -> Self {
        Self::Session(Box::new(record))
    }
}

impl From<Parcel> for Stored {
    fn from(parcel: Parcel) -> Self {
        Self::Parcel(Box::new(parcel))
    }
}

impl Stored {
    pub fn source(&self) -> Source {
        match self {
            Self::Session(record) => record.session().source(),
            Self::Parcel(parcel) => parcel.source.clone(),
        }
    }

    pub fn handover(&self) -> Option<&Handover> {
        match self {
            Self::Session(record) => record.handover(),
            Self::Parcel(parcel) => Some(&parcel.handover),
        }
    }

    pub fn handover_mut(&mut self) -> Option<&mut Handover> {
        match self {
            Self::Session(record) => record.work.note.handover.as_mut(),
            Self::Parcel(parcel) => Some(&mut parcel.handover),
        }
    }

    pub fn parcel(&self) -> Option<Parcel> {
        match self {
            Self::Session(record) => Parcel::of(&record.work),
            Self::Parcel(parcel) => Some(*parcel.clone()),
        }
    }

    pub fn into_parcel(self) -> Option<Parcel> {
        if let Self::Parcel(parcel) = self { Some(*parcel) } else { self.parcel() }
    }

    pub fn into_record(self) -> Option<Record> {
        if let Self::Session(record) = self { Some(*record) } else { None }
    }

    /// The same, with all that has outdated its handover since it was stored.
    pub fn reviewed(self, facts: Facts) -> Self {
        let mut parcel = match self {
            Self::Session(record) => return record.reviewed(facts).into(),
            Self::Parcel(parcel) => parcel,
        };
        // Nothing more happens in a leg that has ended, or to what was taken from a file.
        if let Some(session) = parcel.writer.as_ref().filter(|_| parcel.is_rebuilt()) {
            for activity in facts.transcript.activity_since(session, parcel.content().written) {
                parcel.handover.outdate(activity.cause);
            }
        }
        Self::Parcel(parcel)
    }
}

pub trait RecordFacts {
    fn stored(&self, source: &Source) -> Option<Stored>;
    /// The handovers of all of a project's worktrees.
    fn handovers(&self, project: &Path) -> Vec<Parcel>;
    /// The same, for those that only a newer rotate can read.
    fn handovers_of_newer_version(&self, project: &Path) -> Vec<Source>;
    /// One worktree's ready handovers that no launch has looked at.
    fn new_handovers(&self, worktree: &Path) -> Vec<Parcel>;
    /// A project's latest sessions, also from before it was moved, each with the time it last worked. Newest first.
    fn recent_sessions(&self, project: &Path) -> Vec<(Record, Millis)>;
    /// The answer to `/rotate search`, in the chain that leads up to this session.
    fn search(&self, last: &Record, request: &SearchRequest, facts: Facts) -> String;
}

/// The store, with the changes that the present event has made to other records. The caller saves those.
pub struct Records<'a> {
    pub store: &'a dyn RecordFacts,
    changed: Vec<Stored>,
}

impl<'a> Records<'a> {
    pub fn new(store: &'a dyn RecordFacts) -> Self {
        Self { store, changed: Vec::new() }
    }

    pub fn get(&self, source: &Source) -> Option<Stored> {
        let changed = self.changed.iter().find(|stored| stored.source() == *source);
        changed.cloned().or_else(|| self.store.stored(source))
    }

    pub fn session(&self, id: &SessionId) -> Option<Record> {
        self.get(&Source::Live(id.clone()))?.into_record()
    }

    pub fn reviewed(&self, source: &Source, facts: Facts) -> Option<Stored> {
        Some(self.get(source)?.reviewed(facts))
    }

    /// The handovers of all of a project's worktrees, newest first.
    pub fn handovers(&self, project: &Path) -> Vec<Parcel> {
        let mut parcels = self.store.handovers(project);
        for stored in &self.changed {
            parcels.retain(|parcel| parcel.source != stored.source());
            parcels.extend(stored.parcel());
        }
        parcels.sort_by_key(|parcel| Reverse(parcel.content().written.at));
        parcels
    }

    pub fn save(&mut self, stored: impl Into<Stored>) {
        let stored = stored.into();
        self.changed.retain(|earlier| earlier.source() != stored.source());
        self.changed.push(stored);
    }

    pub fn into_changed(self) -> Vec<Stored> {
        self.changed
    }
}
