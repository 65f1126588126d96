//! The estimate of what rotating saves, for `/rotate savings` and the log.

use crate::rotation::base::Facts;
use crate::rotation::chain::LogEntry;
use crate::rotation::records::{Record, Records};

pub fn answer(record: &Record, facts: Facts) -> String {
    facts.history.savings(record.session(), record.work.size.chosen_budget())
}

/// The percentage that the present settings save on the work of the chain with these legs, which ends in `last`.
/// `None` if a part of that work cannot be read.
pub fn of_chain(legs: &[LogEntry], last: &Record, records: &Records, facts: Facts) -> Option<f64> {
    let mut transcripts = Vec::new();
    for in_one_session in legs.chunk_by(|one, next| one.session == next.session) {
        let id = &in_one_session[0].session;
        if *id == last.session().id {
            transcripts.push(last.session().transcript.clone());
        } else {
            transcripts.push(records.session(id)?.work.session.transcript);
        }
    }
    facts.history.saving_percent(last.session(), last.work.size.chosen_budget(), &transcripts)
}

pub fn estimate_line(percent: f64) -> String {
    let effect = match percent.round() as i64 {
        0 => "make no difference".to_owned(),
        loss @ ..0 => format!("add {}% to the cost", loss.unsigned_abs()),
        saving => format!("save {saving}% of the cost"),
    };
    format!("Estimate: against the host's compaction, your settings {effect}.")
}
