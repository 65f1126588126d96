//! One handover for the user to read, as `/rotate show` and `rotate show` give it. That does not count as a delivery.

use crate::rotation::base::{Millis, SessionId, Step, row_number};
use crate::rotation::delivery::Parcel;
use crate::rotation::note::{self, Handover};
use crate::rotation::records::{Record, Records};
use crate::rotation::takeover::{choice, list};

pub fn run(record: &mut Record, choice: Option<&str>, full: bool, records: &Records, step: &mut Step) -> String {
    let parcel = chosen(record, choice, records, step).transpose();
    let Some(parcel) = parcel else { return list::NO_HANDOVERS.into() };
    parcel.and_then(|parcel| answer(&parcel, full, step.facts.now)).unwrap_or_else(|cause| cannot_show(&cause))
}

/// The handover that the user means. `None` if they name none, and the project has none.
pub fn chosen(
    record: &mut Record,
    choice: Option<&str>,
    records: &Records,
    step: &mut Step,
) -> Result<Option<Parcel>, String> {
    match (listed(record, choice, records), choice) {
        (Some(parcel), _) => Ok(Some(list::up_to_date(parcel, records, step.facts))),
        // It is a row of the last list, or what `/rotate resume` would rebuild.
        (None, Some(choice)) => Ok(choice::choose_stored(record, choice, records, step)?.parcel()),
        (None, None) => Ok(None),
    }
}

/// The project's handover with this id, or by default its newest.
fn listed(record: &Record, choice: Option<&str>, records: &Records) -> Option<Parcel> {
    let parcels = list::resumable_in(&record.work, records);
    let source = match choice {
        Some(choice) if row_number(choice).is_some() => return None,
        Some(choice) => choice::find_among(&parcels, choice).ok()?,
        None => return list::default_handover(parcels, &record.session().project),
    };
    parcels.into_iter().find(|parcel| parcel.source == source)
}

/// The session that took the handover last, and the messages in which it got it.
pub fn delivery(handover: &Handover) -> Result<(&SessionId, &[String]), &'static str> {
    let taker =
        handover.delivered_to().ok_or("no context has taken this handover yet, so --full has nothing to add")?;
    let messages = handover.delivery().ok_or("an older rotate delivered this handover, and kept no copy for --full")?;
    Ok((taker, messages))
}

pub fn as_taken_by(taker: &SessionId) -> String {
    format!("as session {} got it", taker.short())
}

pub fn answer(parcel: &Parcel, full: bool, now: Millis) -> Result<String, String> {
    let (about, text) = if full {
        delivery(&parcel.handover).map(|(taker, messages)| (as_taken_by(taker), messages.join("\n")))?
    } else {
        (note::to_user::state(&parcel.handover, now), parcel.content().text.clone())
    };
    Ok(format!("Handover {}, {about}:\n\n{}", parcel.id().label(), text.trim_end()))
}

pub fn cannot_show(cause: &str) -> String {
    format!("Nothing to show: {cause}. To list this project's handovers, type /rotate resume.")
}
