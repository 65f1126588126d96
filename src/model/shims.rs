//! The moves of a reply that hands over, and those that follow the order for a swap, as the two shims make them.

use fastrand::Rng;

use super::Terminal;
use super::moves::Move;

const STOP: Move = Move::Stop { after_hold_back: false };

pub fn hand_over(rng: &mut Rng, terminal: &Terminal, valid: bool) -> Vec<Move> {
    let write = [Move::BeforeWrite, Move::AfterWrite { valid }];
    if !terminal.methods.in_place {
        return write.into();
    }
    let mut beside = rng.u8(..6) == 0;
    let between = match rng.u8(..16) {
        0 => vec![Move::Prompt],
        1 => vec![Move::Report],
        2 | 3 => vec![Move::SubagentShell],
        4 => {
            beside = true;
            vec![Move::BeforeShell, Move::AfterShell]
        }
        _ => Vec::new(),
    };
    let call = |valid| [Move::BeforeSwapTool, Move::SwapTool { valid, beside }];
    match (terminal.host, rng.u8(..16)) {
        // The mod's report is lost, the agent does not call the tool, or the user presses Esc in Copilot.
        (_, 0) => write.into(),
        ("claude", 1) => [&write[..], &[Move::Esc]].concat(),
        ("claude", _) => [&write[..], &between, &[Move::CallsDone { beside }]].concat(),
        (_, 1) => call(None).into(),
        (_, 2..6) => [&write[..], &between, &call(None)].concat(),
        _ => [&between[..], &call(Some(valid))].concat(),
    }
}

pub fn after_order(rng: &mut Rng, host: &str) -> Vec<Move> {
    let typed = rng.bool();
    let mut moves = match rng.u8(..8) {
        0 => vec![Move::SubagentShell],
        1 if host == "claude" => vec![Move::Meanwhile { typed }],
        _ => Vec::new(),
    };
    let next_call = [Move::Read, Move::BeforeWrite, STOP][rng.usize(..3)];
    moves.extend(match (host, rng.u8(..16)) {
        ("claude", 0 | 1) => vec![Move::Meanwhile { typed }, Move::Overtaken { typed }],
        ("claude", 2) => vec![Move::Esc],
        // The host does not compact.
        ("claude", 3) => vec![next_call],
        // The report is lost.
        ("claude", 4) => vec![Move::Replace, Move::SwapAsCompaction, next_call],
        ("claude", 5) => vec![Move::Replace, Move::Esc],
        ("claude", 6) => vec![Move::Replace, Move::ReportSwap, Move::SwapAsCompaction, Move::Esc],
        ("claude", _) => vec![Move::Replace, Move::ReportSwap, Move::SwapAsCompaction],
        (_, 0 | 1) => vec![Move::ReportFailure],
        (_, 2 | 3) => vec![Move::ToolEndsTurn, Move::Replace, next_call],
        // Copilot holds a message back until it has sent the delivery.
        (_, 4) => vec![Move::ToolEndsTurn, Move::Replace, Move::SendDelivery, Move::Prompt],
        (_, 5) => vec![Move::ToolEndsTurn, Move::Replace, Move::DropDelivery, Move::Prompt],
        _ => vec![Move::ToolEndsTurn, Move::Replace, Move::SendDelivery],
    });
    moves
}
