//! `rotate hook HOST EVENT [--part N]`: decode, decide, save, act, reply. Whatever goes wrong, the host goes on.

mod failure;
mod identify;
mod lost_parts;
mod search_tool;
pub mod transaction;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::host::{self, Host};
use crate::rotation::{Errand, PARTS, Verdict, inert};
use crate::store::{FailingCaller, Receipt, Store};
use crate::sys::files;
use crate::text::printable;

const MAX_PAYLOAD_BYTES: u64 = 256_000_000;

/// `run_errand` does the commands that the shell has too, and returns their answer.
pub fn run(args: &[OsString], run_errand: fn(&Errand) -> String) {
    std::panic::set_hook(Box::new(|panic| {
        log(&panic.to_string());
        std::process::exit(0);
    }));
    let args: Vec<_> = args.iter().map(|arg| arg.to_str().unwrap_or("?")).collect();
    if let Err(error) = serve(&args, run_errand) {
        log(&format!("hook {}: {error:#}", args.join(" ")));
    }
}

fn serve(args: &[&str], run_errand: fn(&Errand) -> String) -> Result<()> {
    let payload = read_payload().context("cannot read the payload")?;
    let (host, event, part) = parse(args)?;
    if event == "search" {
        return search_tool::serve(&payload);
    }
    let ((mut reply, receipts), result) = match host.decode(event, &payload).context("bad payload") {
        Ok(None) => return io::stdout().write_all(host.look_up(event, &payload)?.as_bytes()).context("cannot reply"),
        Ok(Some(call)) => {
            drop(payload);
            match transaction::apply_with_receipts(host, &call, part) {
                Ok(answer) => (answer, Ok(())),
                Err(error) => ((failure::explain(event, &call, part, &error), Vec::new()), Err(error)),
            }
        }
        Err(error) => {
            let cause =
                format!("{} sends {event} events that rotate cannot read ({})", host.title(), error.root_cause());
            let process = host.launch(Path::new("")).process.map(Into::into);
            let reply =
                failure::warn_if_repeated(FailingCaller::Host(host.name(), process.as_ref()), event, part, &cause);
            ((reply, Vec::new()), Err(error))
        }
    };
    if let Some(Verdict::Errand(errand)) = &reply.verdict {
        reply.verdict = Some(Verdict::Answer(inert(&printable(&run_errand(errand)))));
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(host.encode(event, &reply).as_bytes()).and_then(|()| stdout.flush()).context("cannot reply")?;
    receipts.into_iter().for_each(Receipt::close);
    result
}

fn read_payload() -> io::Result<Vec<u8>> {
    files::read_stream(&mut io::stdin(), MAX_PAYLOAD_BYTES).inspect_err(|_| discard_input())
}

/// Reads the rest, or the host would get a broken pipe. No host can send more than 1 GB.
// Inlined, its buffer would cost every event two more pages of stack.
#[inline(never)]
pub fn discard_input() {
    let _ = io::copy(&mut io::stdin().take(1 << 30), &mut io::sink());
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

fn log(fault: &str) {
    if let Ok(store) = Store::open() {
        store.note_fault(fault);
    }
}
