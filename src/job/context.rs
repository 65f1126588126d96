//! What the job works with: the session, its pane, and the rules, to which it reports.

use anyhow::{Context, Result};

use crate::hook::transaction;
use crate::host::{self, Call, Host};
use crate::rotation::{ClearerReport, Event, HostProcess, Millis, Obstacle, Order, Session, Verdict};
use crate::sys::process::Process;
use crate::terminal::{Look, Pane, Screen};

pub struct Job {
    pub host: &'static dyn Host,
    pub session: Session,
    process: HostProcess,
    pub pane: Pane,
    /// The start time of the attempt that this job serves, and the job's own process.
    identity: (Millis, HostProcess),
}

impl Job {
    pub fn new(session: Session, attempt: Millis) -> Result<Self> {
        let me = Process::find(std::process::id()).context("cannot find this process")?;
        Ok(Self {
            host: host::named(&session.host).context("no such host")?,
            pane: Pane::current().context("not in tmux")?,
            process: session.process.clone().context("the host's process is not known")?,
            identity: (attempt, me.into()),
            session,
        })
    }

    pub fn look(&self) -> Result<Look> {
        match self.pane.look(&self.process) {
            // The pane has gone with the host.
            Err(_) if !Process::is_running(&self.process) => {
                Ok(Look { screen: Screen::default(), obstacle: Some(Obstacle::HostGone), last_key: None })
            }
            look => look,
        }
    }

    pub fn asks_to_confirm(&self, look: &Look) -> bool {
        look.obstacle.is_none() && self.host.asks_to_confirm_clear(&look.screen)
    }

    pub fn obstacle(&self, look: &Look) -> Option<Obstacle> {
        look.obstacle.clone().or_else(|| self.host.obstacle(&look.screen, &self.session))
    }

    /// Announces a step that cannot be taken back, and returns whether the rules allow it.
    pub fn may_go_ahead(&self, step: ClearerReport) -> Result<bool> {
        Ok(self.report(step)? == Some(Order::GoAhead))
    }

    pub fn report(&self, report: ClearerReport) -> Result<Option<Order>> {
        let event = Event::Clearing { job: Some(self.identity.clone()), report };
        let reply = transaction::apply(self.host, &Call::internal(self.session.id.clone(), event), 1)?;
        reply.user.iter().for_each(|line| self.pane.flash(line));
        Ok(match reply.verdict {
            Some(Verdict::Order(order)) => Some(order),
            _ => None,
        })
    }
}
