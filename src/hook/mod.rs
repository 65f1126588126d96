//! `rotate hook HOST EVENT [--part N]`: decode, decide, save, act, reply. Whatever goes wrong, the host goes on.

mod identify;
mod lost_parts;
pub mod transaction;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::handover::secrets::clip;
use crate::host::{self, Call, Host};
use crate::rotation::messages::{agent, user};
use crate::rotation::{Event, Opening, PARTS, Prompt, Reply, Verdict};
use crate::store::{FailingCaller, LoadError, Receipt, Store, handover_file};
use crate::sys::files;
use crate::text::printable;

const MAX_PAYLOAD_BYTES: u64 = 256_000_000;

pub fn run(args: &[OsString]) {
    std::panic::set_hook(Box::new(|panic| {
        log(&panic.to_string());
        std::process::exit(0);
    }));
    let args: Vec<_> = args.iter().map(|arg| arg.to_str().unwrap_or("?")).collect();
    if let Err(error) = serve(&args) {
        log(&format!("hook {}: {error:#}", args.join(" ")));
    }
}

fn serve(args: &[&str]) -> Result<()> {
    let payload = read_payload().context("cannot read the payload")?;
    let (host, event, part) = parse(args)?;
    let ((reply, receipts), result) = match host.decode(event, &payload).context("bad payload") {
        Ok(None) => return Ok(()),
        Ok(Some(call)) => {
            drop(payload);
            match transaction::apply_with_receipts(host, &call, part) {
                Ok(answer) => (answer, Ok(())),
                Err(error) => ((explain_failure(event, &call, part, &error), Vec::new()), Err(error)),
            }
        }
        Err(error) => {
            let cause =
                format!("{} sends {event} events that rotate cannot read ({})", host.title(), error.root_cause());
            let process = host.launch(Path::new("")).process.map(Into::into);
            let reply = warn_if_repeated(FailingCaller::Host(host.name(), process.as_ref()), event, part, &cause);
            ((reply, Vec::new()), Err(error))
        }
    };
    let mut stdout = io::stdout().lock();
    stdout.write_all(host.encode(event, &reply).as_bytes()).and_then(|()| stdout.flush()).context("cannot reply")?;
    receipts.into_iter().for_each(Receipt::close);
    result
}

fn read_payload() -> io::Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    files::read_stream(&mut stdin, MAX_PAYLOAD_BYTES).inspect_err(|_| {
        // Reads the rest, or the host would get a broken pipe. No host can send more than 1 GB.
        let _ = io::copy(&mut stdin.take(1 << 30), &mut io::sink());
    })
}

fn parse<'a>(args: &[&'a str]) -> Result<(&'static dyn Host, &'a str, usize)> {
    let (host, event, part) = match *args {
        [host, event] => (host, event, "1"),
        [host, event, "--part", part] => (host, event, part),
        _ => bail!("expected HOST EVENT [--part N]"),
    };
    let part = part.parse().ok().filter(|part| (1..=PARTS).contains(part)).context("no such part")?;
    Ok((host::named(host).context("no such host")?, event, part))
}

/// A failure is only logged, unless the user or the agent is waiting for a handover, or it keeps happening.
fn explain_failure(event: &str, call: &Call, part: usize, error: &anyhow::Error) -> Reply {
    let (mut reply, cause) = (Reply::default(), &format!("{error:#}"));
    match &call.event {
        Event::Prompt(Prompt::Command(_)) => {
            reply.verdict = Some(Verdict::Answer(printable(&format!("rotate {}", user::out_of_order(cause)))));
        }
        Event::Start(Opening::Clear) if part == 1 => reply.tell_user(&user::out_of_order(cause)),
        Event::Prompt(_) if error.is::<transaction::Undelivered>() => reply.tell_user(&user::out_of_order(cause)),
        Event::AfterTool(tool) if tool.writes().iter().any(|write| handover_file::is_handover(&write.path)) => {
            reply.tell_user(&user::out_of_order(cause));
            reply.tell_agent(&agent::could_not_save(cause));
        }
        _ => {}
    }
    let stays_unreadable = matches!(error.downcast_ref(), Some(LoadError::Newer(..)));
    if stays_unreadable && reply.user.is_empty() && reply.verdict.is_none() {
        return warn_if_repeated(FailingCaller::Session(&call.session), event, part, cause);
    }
    reply
}

/// Tells the user once, if calls keep failing.
fn warn_if_repeated(caller: FailingCaller, event: &str, part: usize, cause: &str) -> Reply {
    let mut reply = Reply::default();
    // One event runs a hook for each part, and counts once.
    if part == 1 && shows_user_lines(event) {
        let cause = clip(cause, 500);
        let is_due = Store::open().and_then(|store| store.count_failure(caller, &cause));
        if is_due.unwrap_or(false) {
            reply.tell_user(&user::calls_fail(&cause));
        }
    }
    reply
}

/// Whether the user sees a line that this event's hook prints. Both hosts name their events alike.
fn shows_user_lines(event: &str) -> bool {
    ["Start", "Submit", "Submitted", "ToolUse", "Stop"].iter().any(|ending| event.ends_with(ending))
}

fn log(fault: &str) {
    if let Ok(store) = Store::open() {
        store.log(fault);
    }
}
