//! What the user and the agent are told when a hook call fails.

use std::fs::File;
use std::io::{self, ErrorKind};

use super::transaction::Unsaved;
use crate::handover::secrets::clip;
use crate::host::Call;
use crate::rotation::events::to_user::out_of_order;
use crate::rotation::guard::to_user::calls_fail;
use crate::rotation::note::to_agent::could_not_save;
use crate::rotation::{Command, DAY, Errand, Event, Opening, Prompt, Reply, Task, Verdict};
use crate::store::{FailingCaller, LoadError, Store, handover_file};
use crate::sys;
use crate::text::{digest, printable};

/// Whoever waits for an answer or a handover is always told. Otherwise the user is told once.
pub fn explain(event: &str, call: &Call, part: usize, error: &anyhow::Error) -> Reply {
    let mut reply = Reply::default();
    let unsaved = error.downcast_ref::<Unsaved>();
    let cause = &format!("{error:#}");
    match &call.event {
        // It changes nothing, and it is needed most when the state folder is of no use.
        Event::Prompt(Prompt::Command(Command::Doctor)) if call.place.is_some() => {
            let folder = call.place.iter().map(|place| &place.cwd).collect();
            reply.verdict = Some(Verdict::Errand(Errand { folder, task: Task::Doctor }));
        }
        Event::Prompt(Prompt::Command(_)) => {
            reply.verdict = Some(Verdict::Answer(printable(&format!("rotate {}", out_of_order(cause)))));
        }
        Event::Start(Opening::Clear) if part == 1 => reply.tell_user(&out_of_order(cause)),
        Event::Prompt(_) if unsaved == Some(&Unsaved::Delivery) => reply.tell_user(&out_of_order(cause)),
        Event::AfterTool(tool) if tool.writes().iter().any(|write| handover_file::is_handover(&write.path)) => {
            reply.tell_user(&out_of_order(cause));
            reply.tell_agent(&could_not_save(cause));
        }
        _ if matches!(error.downcast_ref(), Some(LoadError::Newer(..))) => {
            return warn_if_repeated(FailingCaller::Session(&call.session), event, part, cause);
        }
        _ if is_heard(event, part) && !is_lock_busy(error) && is_time_to_tell(call, unsaved) => {
            reply.tell_user(&calls_fail(&clip(cause, 500)));
        }
        _ => {}
    }
    reply
}

/// Tells the user once, if calls keep failing.
pub fn warn_if_repeated(caller: FailingCaller, event: &str, part: usize, cause: &str) -> Reply {
    let mut reply = Reply::default();
    if is_heard(event, part) {
        let cause = clip(cause, 500);
        let is_due = Store::open().and_then(|store| store.count_failure(caller, &cause));
        if is_due.unwrap_or(false) {
            reply.tell_user(&calls_fail(&cause));
        }
    }
    reply
}

/// Whether the user sees a line that this hook prints. Both hosts name their events alike. One event runs a hook for
/// each part, and only the first speaks.
fn is_heard(event: &str, part: usize) -> bool {
    part == 1 && ["Start", "Submit", "Submitted", "ToolUse", "Stop"].iter().any(|ending| event.ends_with(ending))
}

/// That passes by itself, and the next event tries again.
fn is_lock_busy(error: &anyhow::Error) -> bool {
    error.root_cause().downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::TimedOut)
}

/// The state folder is of no use here, so an empty temporary file notes that the user was told today. If that cannot
/// be made either, they are told only at a start, and with a prompt for which rotate had something to say.
fn is_time_to_tell(call: &Call, unsaved: Option<&Unsaved>) -> bool {
    let name = digest(format!("{} {}", call.session, sys::now() / DAY).as_bytes());
    match File::create_new(std::env::temp_dir().join(format!("rotate-told-{name}"))) {
        Ok(_) => true,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        Err(_) => match call.event {
            Event::Start(_) => true,
            Event::Prompt(_) => unsaved == Some(&Unsaved::Notice),
            _ => false,
        },
    }
}
