//! One list of scenarios, run against both real hosts with a scripted model. `scripts/test` runs them.

mod claude_mod;
mod compaction_point;
mod copilot_extension;
#[path = "../damage.rs"]
mod damage;
mod differential;
mod install_route;
#[path = "../messages.rs"]
mod messages;
mod neighbours;
#[path = "../notes.rs"]
mod notes;
mod release;
mod rewind;
mod rig;
mod scenarios;
mod senders;
mod too_long;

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
            super::scenarios::$name(crate::rig::Host::$host);
        }
    )*};
}

scenarios! {
    both: [
        whole_loop,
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
        worktrees_share_one_list,
        budget_off_on_help_and_instructions,
        faults_never_stop_a_tool,
        install_twice_then_uninstall,
        nothing_needs_a_shell_and_a_purge_leaves_no_trace,
        long_task_with_keys,
        who_asked_decides_what_follows,
        no_key_meets_an_obstacle,
        no_key_meets_vim_normal_mode,
        no_key_meets_a_dialog_or_a_lost_host,
        waits_for_a_subagent,
        another_stop_hook_only_delays_the_clear,
        a_stop_hook_that_always_blocks_is_given_up_on,
        a_closing_reply_is_never_lost,
        two_panes_rotate_at_once,
        runaway_chains_are_stopped,
        pins_outlast_ten_rotations_and_a_compaction,
        the_record_adds_what_the_handover_leaves_out,
        a_full_delivery_passes_the_output_cap,
        secrets_and_frames,
        a_fork_inherits_words_and_pins,
        an_accepted_plan_keeps_words_and_pins,
        long_words_outlast_a_compaction,
        skills_the_plan_and_lessons_outlast_swaps_a_restart_and_a_compaction,
        the_working_set_follows_a_swap_and_a_compaction,
        handover_and_pins_cross_to_the_other_host,
        the_log_follows_a_chain_to_the_other_host,
        an_export_is_taken_in_another_home_on_the_other_host,
        no_agent_hook_or_schedule_gets_a_file_taken,
        status_line_shows_the_gauge,
        killed_session_is_recovered,
        work_goes_on_at_the_other_host_after_a_clear_or_a_usage_limit,
        killed_session_is_recovered_from_a_damaged_log_in_a_moved_project,
        every_whole_repair_gives_the_model_its_history_back,
        a_session_in_use_is_not_repaired,
        doctor_finds_each_planted_fault_and_its_remedy_works,
        skills_and_commands_are_listed_and_can_run_rotate,
        a_read_starts_one_hook_and_other_calls_two,
        a_folder_is_built_once_then_upgraded_and_uninstalled,
        a_git_url_is_built_and_then_upgraded,
        a_bundle_needs_no_rust_and_is_upgraded,
        the_release_branch_is_installed_upgraded_and_removed,
        rotate_install_is_upgraded_and_leaves_a_newer_record_alone,
        no_cargo_a_failed_build_and_a_killed_one,
        three_swaps_in_a_terminal,
        three_swaps_in_print_mode,
        an_invitation_is_declined_and_then_accepted,
        finished_work_is_not_rotated,
        only_the_users_words_travel,
        the_agent_fetches_a_masked_password_and_an_early_result,
        without_the_tool_the_agent_is_given_a_command_that_works,
    ],
    claude: [
        whole_loop_in_cjk_and_emoji,
        every_permission_mode_writes_without_a_dialog,
        mods_off,
        answers_are_plain_output_and_only_for_what_is_typed,
        true_compaction_point,
        entering_a_worktree,
        long_task_outside_tmux,
        native_clear_leaves_a_draft_alone,
        a_fork_with_no_transcript_yet_loses_nothing,
        a_swap_keeps_what_the_session_has,
        what_gets_in_the_way_of_a_swap_is_not_lost,
        a_killed_binary_leaves_a_context,
        a_swap_and_the_hosts_own_compaction,
        an_older_model_swaps,
        surviving_work_is_listed,
        a_goal_outlasts_swaps,
        a_clear_keeps_the_goal_and_names_the_rest,
        a_clear_over_stream_json_delivers,
        three_swaps_over_stream_json,
        three_swaps_in_a_background_session,
        every_permission_mode_swaps_without_a_dialog,
        the_shortest_legs_do_not_stop_the_turn,
    ],
    copilot: [
        whole_loop_with_apply_patch_in_cjk_and_emoji,
        new_and_restart,
        killed_session_is_recovered_from_the_index,
        merged_sessions_resume_with_both_histories,
        the_table_of_shapes_is_the_hosts_schema,
        long_task_in_autopilot,
        waits_for_a_shell_but_not_for_ever,
        autopilot_that_cannot_be_cleared_works_on,
        autopilot_is_started_again_when_the_clear_falls_through,
        objective_schedules_and_todos_travel,
        corrupt_objective_stops_the_clear,
        a_custom_agent_is_kept_by_a_respawn_and_otherwise_named,
        autopilots_summary_counts_as_its_closing_reply,
        respawn_keeps_the_session_as_it_was,
        respawn_leaves_the_input_on,
        an_extensions_swap_keeps_what_the_session_has,
        nothing_is_lost_when_the_tool_call_goes_wrong,
        print_mode_swaps_with_gpt_and_never_hangs,
        from_git_a_swap_needs_the_flag_and_the_tool,
    ]
}
