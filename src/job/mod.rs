//! The detached job that clears through tmux. It reports what it sees, obeys the rules, and ends with its attempt.

mod keys;
pub mod respawn;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::hook::transaction;
use crate::host::{self, Call, Clearing, Host};
use crate::rotation::{ClearerReport, Event, HostProcess, Method, Millis, Obstacle, Order, Session, Verdict};
use crate::store::Store;
use crate::sys::{self, process::Process};
use crate::terminal::{Look, Pane, Screen};

const POLL: Duration = Duration::from_millis(50);

pub fn run(id: String, attempt: Millis) -> Result<()> {
    sys::process::detach();
    let store = Store::open()?;
    let session = store.session(&id.try_into()?)?.context("the session's record has gone")?;
    let me = Process::find(std::process::id()).context("cannot find this process")?;
    let job = Job {
        host: host::named(&session.host).context("no such host")?,
        clearing: host::named(&session.host).context("no such host")?,
        pane: Pane::current().context("not in tmux")?,
        process: session.process.clone().context("the host's process is not known")?,
        identity: (attempt, me.into()),
        session,
    };
    job.serve().or_else(|error| {
        store.log(&format!("clearing: {error:#}"));
        job.report(ClearerReport::Failed(Obstacle::Fault(error.root_cause().to_string()))).map(drop)
    })
}

struct Job {
    host: &'static dyn Host,
    clearing: &'static dyn Clearing,
    session: Session,
    process: HostProcess,
    pane: Pane,
    identity: (Millis, HostProcess),
}

impl Job {
    fn serve(&self) -> Result<()> {
        let (mut watch, mut has_typed) = (Watch::default(), false);
        loop {
            let look = self.look()?;
            if has_typed && self.asks_to_confirm(&look) {
                keys::confirm(self)?;
                has_typed = false;
            }
            let failure = match self.report(watch.report(self.obstacle(&look), look.last_key))? {
                None => return Ok(()),
                Some(Order::Clear { method: Method::Respawn, prompt, objective }) => {
                    respawn::run(self, prompt, objective.as_deref())?
                }
                Some(Order::Clear { prompt, .. }) => {
                    has_typed = true;
                    keys::send(self, &self.clearing.clear_line(prompt))?
                }
                Some(Order::Prompt(prompt)) => keys::send(self, prompt)?,
                Some(Order::Wait | Order::GoAhead | Order::SetGoal(_)) => None,
            };
            if let Some(obstacle) = failure {
                return self.report(ClearerReport::Failed(obstacle)).map(drop);
            }
            std::thread::sleep(POLL);
        }
    }

    fn look(&self) -> Result<Look> {
        match self.pane.look(&self.process) {
            // The pane has gone with the host.
            Err(_) if !Process::is_running(&self.process) => {
                Ok(Look { screen: Screen::default(), obstacle: Some(Obstacle::HostGone), last_key: None })
            }
            look => look,
        }
    }

    fn asks_to_confirm(&self, look: &Look) -> bool {
        look.obstacle.is_none() && self.clearing.asks_to_confirm_clear(&look.screen)
    }

    fn obstacle(&self, look: &Look) -> Option<Obstacle> {
        look.obstacle.clone().or_else(|| self.clearing.obstacle(&look.screen, &self.session))
    }

    fn report(&self, report: ClearerReport) -> Result<Option<Order>> {
        let event = Event::Clearing { job: Some(self.identity.clone()), report };
        let reply = transaction::apply(self.host, &Call::internal(self.session.id.clone(), event), 1)?;
        reply.user.iter().for_each(|line| self.pane.flash(line));
        Ok(match reply.verdict {
            Some(Verdict::Order(order)) => Some(order),
            _ => None,
        })
    }
}

/// Turns single looks at the screen into reports. An obstacle has to stay a moment, since the screen may be half drawn.
/// Any key that the user presses counts at once.
#[derive(Default)]
struct Watch {
    seen: Option<(Obstacle, Instant)>,
    first_key: Option<Option<u64>>,
}

impl Watch {
    fn report(&mut self, obstacle: Option<Obstacle>, last_key: Option<u64>) -> ClearerReport {
        let user_acted = *self.first_key.get_or_insert(last_key) != last_key && last_key.is_some();
        let Some(obstacle) = obstacle else {
            self.seen = None;
            return if user_acted { ClearerReport::Blocked(Obstacle::UserActivity) } else { ClearerReport::Idle };
        };
        let since =
            self.seen.take().filter(|(seen, _)| *seen == obstacle).map_or_else(Instant::now, |(_, since)| since);
        let patience = Duration::from_millis(if obstacle == Obstacle::UnknownScreen { 2000 } else { 200 });
        self.seen = Some((obstacle.clone(), since));
        ClearerReport::Blocked(if since.elapsed() < patience && !obstacle.ends_by_itself() {
            Obstacle::RunningTurn
        } else {
            obstacle
        })
    }
}
