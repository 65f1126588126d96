//! One list of scenarios, run against both real hosts with a scripted model. `scripts/test` runs them.

#[path = "../notes.rs"]
mod notes;
mod rig;
mod scenarios;

macro_rules! scenarios {
    (both: $both:tt, claude: $claude:tt, copilot: $copilot:tt) => {
        mod claude {
            scenarios!(Claude, $both);
            scenarios!(Claude, $claude);
        }
        mod copilot {
            scenarios!(Copilot, $both);
            scenarios!(Copilot, $copilot);
        }
    };
    ($host:ident, [$($name:ident,)*]) => {$(
        #[test]
        fn $name() {
            crate::scenarios::$name(crate::rig::Host::$host);
        }
    )*};
}

scenarios! {
    both: [
        whole_loop,
        whole_loop_in_cjk_and_emoji,
        agent_loads_the_skill_and_writes_twice,
        largest_handover_survives_resume,
        what_outdates_a_handover,
        commands_need_no_model,
        bands_act_once_in_one_long_turn,
        meter_after_compaction_and_beside_a_subagent,
        terminals_do_not_cross,
        nobody_else_takes_a_handover,
        plan_mode_takes_the_reply,
        deny_rule_is_respected,
        launch_in_a_subfolder,
        faults_never_stop_a_tool,
        install_twice_then_uninstall,
    ],
    claude: [
        every_permission_mode_writes_without_a_dialog,
        mods_off,
        true_compaction_point,
        entering_a_worktree,
    ],
    copilot: [
        whole_loop_with_apply_patch,
        new_and_restart,
        autopilot_is_only_informed,
    ]
}
