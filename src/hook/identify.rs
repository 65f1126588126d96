//! Brings a session's record up to date with where and how the host runs it.

use crate::host::{Call, Host};
use crate::rotation::state::handover::KnownFile;
use crate::rotation::state::lifecycle::Attendance;
use crate::rotation::{Event, Opening, Session};
use crate::store::handover_file;
use crate::sys::folders;

/// `None` if the session is new, and the call does not say where it runs.
pub fn session(host: &dyn Host, call: &Call, stored: Option<Session>) -> Option<Session> {
    let is_new = stored.is_none();
    let mut session = match (stored, &call.place) {
        (Some(session), None) => session,
        (None, None) => return None,
        // The transcript moves when the session enters another worktree, and not on `cd`.
        (Some(session), Some(place)) if session.transcript == place.transcript && !is_resumed(call) => session,
        (stored, Some(place)) => {
            let project = host.project(&place.cwd);
            let moved = stored.as_ref().is_none_or(|session| session.project != project);
            let fresh = || Session::new(call.session.clone(), host.name(), project.clone(), place.transcript.clone());
            let mut session = stored.unwrap_or_else(fresh);
            session.project = project;
            session.subfolder = host.subfolder(&place.cwd);
            session.transcript = place.transcript.clone();
            if moved {
                session.project_mark = folders::mark(&session.project);
                // A file that is already there, as from a clone, was not written by this session.
                session.file =
                    KnownFile::restore(handover_file::look(&session.handover_path()).map(|file| file.digest), None);
            }
            session
        }
    };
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
    }
    Some(session)
}

fn is_resumed(call: &Call) -> bool {
    call.event == Event::Start(Opening::Resume)
}
