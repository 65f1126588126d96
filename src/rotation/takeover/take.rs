//! A session takes a handover, and with it the chain.

use crate::rotation::base::{Facts, Session, Source, Step};
use crate::rotation::chain::{self, LegEnding, PresentLeg};
use crate::rotation::delivery::{Carried, Giver, Occasion, Parcel, gather, render_and_tell, to_user};
use crate::rotation::records::{Record, Records, Stored};
use crate::rotation::switch::{self, Attempt, carry_over};
use crate::rotation::work::Work;

/// The session in which a leg has ended, if no later one has ended there.
pub fn session_after(parcel: &Parcel, own: Option<&Work>, records: &Records) -> Option<Work> {
    let Source::Leg(id, _) = &parcel.source else { return None };
    let work = own.filter(|own| own.session.id == *id).cloned().or_else(|| Some(records.session(id)?.work))?;
    (work.session.previous_leg().as_ref() == Some(&parcel.source)).then_some(work)
}

pub fn giver<'a>(parcel: &'a Parcel, session_after: Option<&'a Work>) -> Giver<'a> {
    session_after.map_or(Giver::Handover(parcel), |work| Giver::HandoverOfLastLeg(parcel, work))
}

/// Puts the handover of `from` in the session's inbox. The caller saves `from`.
pub fn take(record: &mut Record, from: &mut Stored, by_command: bool, records: &Records, step: &mut Step) {
    let facts = step.facts;
    let Some(parcel) = from.parcel() else { return };
    let attempt = continue_streak(record, from, &parcel, by_command);
    if !parcel.source.is_live(&record.session().id) {
        record.work.chain.previous = Some(parcel.source.clone());
    }
    let session_after = session_after(&parcel, Some(&record.work), records);
    let giver = giver(&parcel, session_after.as_ref());
    record.work.inherit_budget_and_pins(giver.size(), giver.chain(), step);
    let (mut delivery, words) = gather(giver, Some(&record.work), facts);
    let own_words_are_due = record.work.chain.words.are_due;
    record.work.chain.words.join(words.keep(facts));
    // The host has just compacted, and this delivery takes the place of the one that would have followed.
    if own_words_are_due {
        let (joined, _) = gather(Giver::NoHandover(&record.work), Some(&record.work), facts);
        delivery.quotes = joined.quotes;
        delivery.background.skills = joined.background.skills;
    }
    let ending = match &attempt {
        _ if by_command => LegEnding::Resumed,
        Some(_) => LegEnding::OwnClear,
        None => LegEnding::UsersClear,
    };
    let log = log_of(giver, record.session(), ending, records, facts);
    record.work.chain.log.extend(log);

    let carried = inherit_carry_over(record, from, &parcel, attempt.as_ref(), step);
    let occasion = if by_command { Occasion::Resume(carried.as_ref()) } else { Occasion::Clear(carried.as_ref()) };
    let parts = render_and_tell(&delivery, occasion, facts.host.quirks(record.session()).output_limit, step);
    record.inbox.fill(parts.clone());

    let usage = parcel.writer.as_ref().and_then(|writer| parcel.size.usage(writer, facts));
    let own_pins = delivery.pins.all().iter().filter(|pin| !pin.from_file).count();
    step.tell_user(to_user::delivered(&parcel.handover, usage.map(|usage| usage.tokens), own_pins));
    if let Some(reply) = parcel.handover.carry_over().closing_reply.as_ref().filter(|_| attempt.is_some()) {
        step.tell_user(switch::to_user::closing_reply(reply));
    }
    if let Some(drift) = delivery.appendix.map(|appendix| appendix.drift.entries()).filter(|drift| !drift.is_empty()) {
        step.tell_user(to_user::drifted(&drift));
    }
    // A session that has already worked did not begin with this handover.
    if facts.transcript.usage(record.session()).is_none() {
        record.work.size.start_from_handover();
    }
    if let Some(handover) = from.handover_mut() {
        handover.deliver_to(record.session().id.clone());
        handover.keep_delivery(parts);
    }
}

/// Returns rotate's own clear, if that led here. Any other takeover ends the streak.
fn continue_streak(record: &mut Record, from: &mut Stored, parcel: &Parcel, by_command: bool) -> Option<Attempt> {
    record.switch.streak = Default::default();
    let Stored::Session(earlier) = from else { return None };
    let attempt = earlier.switch.attempts.handover_taken(by_command)?;
    record.switch.streak = earlier.switch.streak.continued(&parcel.content().text, attempt.then);
    Some(attempt)
}

/// The keys of the log's entries that the taker goes on from.
fn log_of(giver: Giver, taker: &Session, ending: LegEnding, records: &Records, facts: Facts) -> Vec<String> {
    let leg = match giver {
        Giver::HandoverOfLastLeg(_, work) | Giver::NoHandover(work) => {
            work.present_leg(work.handed_on(), ending, facts)
        }
        Giver::Handover(parcel) => {
            let handed_on = Some(chain::handed_on(parcel.content(), parcel.id()));
            match (&parcel.source, &parcel.writer) {
                (Source::Live(_), Some(session)) => {
                    PresentLeg::read(session, &parcel.chain, Some(parcel.content()), handed_on, ending, facts)
                }
                (Source::Rebuilt(id), Some(session)) => match records.session(id) {
                    Some(original) => original.work.present_leg(handed_on, LegEnding::Rebuilt, facts),
                    None => PresentLeg::read(session, &parcel.chain, None, handed_on, LegEnding::Rebuilt, facts),
                },
                // An ended leg's entry was stored at its swap, and a file has none.
                _ => return parcel.chain.log.clone(),
            }
        }
    };
    if leg.entry.session == taker.id { Vec::new() } else { vec![leg.keep(facts)] }
}

/// Only the first session to take the handover gets what came with it, and only on the same host. Otherwise two sessions
/// would run the same schedules.
fn inherit_carry_over(
    record: &mut Record,
    from: &mut Stored,
    parcel: &Parcel,
    attempt: Option<&Attempt>,
    step: &mut Step,
) -> Option<Carried> {
    let facts = step.facts;
    let session = &record.work.session;
    let writer = parcel.writer.as_ref().filter(|writer| writer.host == session.host && writer.id != session.id)?;
    if parcel.handover.delivered_to().is_some() {
        return None;
    }
    let mut remembered = None;
    if let Stored::Session(earlier) = from {
        earlier.work.session.lifecycle.replace();
        remembered = earlier.switch.autopilot.objective().map(str::to_owned);
    }
    let items = from.handover_mut()?.carry_over_mut();
    if facts.host.quirks(session).has_goals {
        // The host checks a goal after rotate's last hook of the turn, and `/goal clear` raises no hook.
        items.objective =
            carry_over::current_objective(facts.switch.carry_over(writer).objective, remembered.as_deref());
    }
    Some(carry_over::inherit(&mut record.switch, session, writer, items.clone(), attempt, step))
}
