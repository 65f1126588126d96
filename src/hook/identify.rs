//! Brings a session's record up to date with where and how the host runs it.

use crate::host::{Call, Host, Location};
use crate::rotation::note::KnownFile;
use crate::rotation::{Attendance, Event, Opening, Record, Session};
use crate::store::handover_file;
use crate::sys::folders;

/// `None` if the session is new, and the call does not say where it runs.
pub fn record(host: &dyn Host, call: &Call, stored: Option<Record>) -> Option<Record> {
    let is_new = stored.is_none();
    let mut record = match (stored, &call.place) {
        (Some(record), None) => record,
        (None, None) => return None,
        // The transcript moves when the session enters another worktree, and not on `cd`.
        (Some(record), Some(place)) if record.session().transcript == place.transcript && !is_resumed(call) => record,
        (stored, Some(place)) => placed(stored, host, call, place),
    };
    let session = &mut record.work.session;
    // Tool events are too frequent to look at the process again.
    if is_new || matches!(call.event, Event::Start(_) | Event::Prompt(_) | Event::End { .. }) {
        let launch = host.launch(&session.project);
        session.process = launch.process.map(Into::into);
        session.attendance = Attendance::of(launch.attended, launch.is_driven);
        session.limits.chosen_window = launch.chosen_window;
    }
    session.limits.see_window(call.window);
    if call.event == Event::LimitsReported {
        session.limits.reported_point = call.reported_point;
        session.limits.is_point_chosen =
            host.points_of_models(&session.project).iter().any(|(_, point)| Some(*point) == call.reported_point);
    }
    Some(record)
}

fn placed(stored: Option<Record>, host: &dyn Host, call: &Call, place: &Location) -> Record {
    let project = host.project(&place.cwd);
    let has_moved = stored.as_ref().is_none_or(|record| record.session().project != project);
    let mut record = stored.unwrap_or_else(|| {
        Record::new(Session::new(call.session.clone(), host.name(), project.clone(), place.transcript.clone()))
    });
    let session = &mut record.work.session;
    session.project = project;
    session.subfolder = host.subfolder(&place.cwd);
    session.transcript = place.transcript.clone();
    if has_moved {
        session.project_mark = folders::mark(&session.project);
        record.work.note.file = KnownFile::found(handover_file::look(&session.handover_path()).map(|file| file.digest));
    }
    record
}

fn is_resumed(call: &Call) -> bool {
    call.event == Event::Start(Opening::Resume)
}
