//! A provider that takes fewer tokens than the host assumes, as behind a gateway.

use crate::messages::{Expected, Message, assert_says};
use crate::rig::{Host, Rig};

const REFUSAL: &str = "prompt is too long: 200101 tokens > 200000 maximum";

fn behind_gateway(host: Host) -> Rig {
    let mut rig = Rig::swapping(host);
    rig.env.remove("ROTATE_BUDGET_TOKENS");
    rig.set("ANTHROPIC_MODEL", "gateway-large");
    rig.set("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000000");
    rig
}

#[test]
fn a_refusal_that_the_host_gets_over_lowers_the_budget_of_later_sessions() {
    for host in [Host::Claude, Host::Copilot] {
        let rig = behind_gateway(host);
        let terminal = rig.open_outside_tmux(&[]);
        terminal.finish(terminal.ask("One"));
        terminal.ask("Two").at(190_000).call(rig.read_call());
        let request = rig.request();
        rig.await_meter(190_000);
        request.refuse(400, "invalid_request_error", REFUSAL);
        terminal.finish(rig.request());
        terminal.exit();

        // Claude Code does not pass this refusal on, so there the last size that it took stands for the limit.
        let terminal = rig.open_outside_tmux(&[]);
        terminal.ask("Three").at(150_000).call(rig.read_call());
        let request = rig.request();
        rig.await_meter(150_000);
        request.call(rig.read_call());
        let request = rig.request();
        assert_says(&request.text(), Message::Size.with("budget", host.pick("157,000", "160,000")));
        terminal.kill();
    }
}

#[test]
fn a_session_that_is_stuck_is_shown_the_way_out() {
    let rig = behind_gateway(Host::Claude);
    let terminal = rig.open_outside_tmux(&[]);
    // With only one exchange, the host has nothing to summarise.
    terminal.ask("Port the parser.").at(20_000).call(rig.read_call());
    let session = rig.live_session();
    rig.await_meter(20_000);
    let way_out = Message::WayOut.with("id", &session[..8]);
    rig.until("the way out", || {
        if let Some(request) = rig.model.take(false) {
            request.refuse(400, "invalid_request_error", REFUSAL);
        }
        way_out.is_in(&terminal.screen().split_whitespace().collect::<Vec<_>>().join(" ")).then_some(())
    });
    terminal.await_idle();
    terminal.clear();
    let request = terminal.ask(&format!("/rotate resume {}", &session[..8]));
    assert_says(&request.whole_text(), "Port the parser.");
    terminal.finish(request);
}
