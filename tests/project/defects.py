"""Defects, each with the test that must catch it. test_defects.py puts them in, one at a time."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Defect:
    guards: str
    """The invariant, promise or check that it breaks."""
    name: str
    path: str
    old: str | None = None
    """A text that the file holds exactly once. Without one, `new` is added to the file, or is the file."""
    new: str
    test: str
    """One test, with its parameters, relative to `tests/`."""
    symptom: str
    """What that test's failure must say, so that failing for another reason does not count."""


INVARIANTS = [
    Defect(
        guards="invariant 1",
        name="a call starts before its start is on disk",
        path="agentevolver/tool/executor.py",
        old="await journal.append(started)",
        new="journal.stage(started)",
        test="executor/test_executor.py::test_the_start_is_on_disk_before_a_mutating_call_runs",
        symptom="tool.started",
    ),
    Defect(
        guards="invariant 1",
        name="an interrupted call is run again",
        path="agentevolver/agent/calls.py",
        old="interrupted=run.history.has_started(call)",
        new="interrupted=False",
        test="agent/test_calls.py::test_a_mutating_call_that_a_restart_interrupted_is_not_repeated",
        symptom="run a second time",
    ),
    Defect(
        guards="invariant 2",
        name="a tool's exception ends the task",
        path="agentevolver/tool/executor.py",
        old="= (Exception, SystemExit,",
        new="= (SystemExit,",
        test="agent/test_calls.py::test_every_call_gets_one_result_whatever_goes_wrong_with_it",
        symptom="assert [] == [False",
    ),
    Defect(
        guards="invariant 3",
        name="a call in a cut reply is run",
        path="agentevolver/agent/rounds.py",
        old="if reply.stop is not Stop.TOOL_USE:",
        new="if False:",
        test="agent/test_calls.py::test_a_call_in_a_reply_that_was_cut_short_is_not_run_although_it_parses[anthropic:m]",
        symptom="half.txt",
    ),
    Defect(
        guards="invariant 4",
        name="a forbidden tool is only hidden",
        path="agentevolver/capability/catalogue.py",
        old="if not ctx.rights.allows(self.kind, name):",
        new="if False:",
        test="agent/test_calls.py::test_a_tool_that_an_agent_is_not_given_is_refused_and_not_only_hidden",
        symptom="'may not use' in",
    ),
    Defect(
        guards="invariant 5",
        name="a process that ignores SIGTERM is never killed",
        path="agentevolver/sandbox/supervisor/descendants.py",
        old="self._signal(signal.SIGKILL)",
        new="return sorted(self.members())",
        test="sandbox/test_commands.py::test_a_time_out_returns_the_output_so_far_and_ends_descendants_that_ignore_sigterm[bubblewrap]",
        symptom="At index 2 diff",
    ),
    Defect(
        guards="invariant 6",
        name="the SDK retries as well, unseen",
        path="agentevolver/model/client.py",
        old='"max_retries": 0,',
        new='"max_retries": 2,',
        test="agent/test_replies.py::test_passing_faults_are_retried_and_each_attempt_is_in_the_log",
        symptom="== 4",
    ),
    Defect(
        guards="invariant 7",
        name="a session's queue has no bound",
        path="agentevolver/session/tasks.py",
        old="len(unfinished) >= max_queued",
        new="False",
        test="session/test_tasks.py::test_a_full_queue_says_when_to_retry",
        symptom="DID NOT RAISE",
    ),
    Defect(
        guards="invariant 7",
        name="events pile up for a reader that has stalled",
        path="agentevolver/event/tail.py",
        old="while self._size_bytes > MAX_TAIL_BYTES:",
        new="while False:",
        test="gateway/test_streams.py::test_a_client_that_never_reads_100_mb_costs_under_20_mb_and_delays_no_one",
        symptom="< (20 * ",
    ),
    Defect(
        guards="invariant 8",
        name="a secret reaches the log",
        path="agentevolver/event/server.py",
        old="encode(payload, self._redactor)\n",
        new="encode(payload, Redactor())\n",
        test="store/test_log.py::test_secrets_and_unencodable_text_never_reach_the_log[sqlite]",
        symptom="'planted' not in",
    ),
    Defect(
        guards="invariant 8",
        name="a command inherits the server's environment",
        path="agentevolver/sandbox/launch.py",
        old="return env | added",
        new="return dict(os.environ) | env | added",
        test="sandbox/test_confinement.py::test_the_environment_is_clean_but_for_what_is_granted[bubblewrap]",
        symptom="'proxy.invalid' not in",
    ),
    Defect(
        guards="invariant 8",
        name="anyone can read the saved secrets",
        path="agentevolver/config/files.py",
        old="os.replace(temporary, path)",
        new="os.replace(temporary, path); path.chmod(0o644)",
        test="config/test_secrets.py::test_a_saved_secret_lives_in_one_private_file_and_outlasts_a_restart",
        symptom=f"{0o644} == {0o600}",
    ),
    Defect(
        guards="invariant 9",
        name="a pipe hides a checker's exit status",
        path="Makefile",
        old="$(BIN)/mypy",
        new="$(BIN)/mypy | cat",
        test="project/test_lanes.py::test_make_check_fails_if_any_one_of_its_steps_does",
        symptom="passes although ['mypy '] failed",
    ),
    Defect(
        guards="invariant 9",
        name="a check that ran nothing counts as passed",
        path="agentevolver/extension/checks.py",
        old='count["skipped"] == count.total()',
        new="False",
        test="extension/test_gate.py::test_a_check_with_nothing_to_run_is_skipped_and_a_known_digest_keeps_its_number",
        symptom="'passed' != 'skipped'",
    ),
]

DEFENCES = [
    Defect(
        guards="containment",
        name="a link swapped in after the check is followed",
        path="agentevolver/workspace/beneath.py",
        old="os.O_NOFOLLOW | ",
        new="",
        test="workspace/test_workspace.py::test_the_check_is_on_what_is_opened_not_on_the_path_that_was_resolved",
        symptom="DID NOT RAISE",
    ),
    Defect(
        guards="containment",
        name="listing a file shows its whole folder",
        path="agentevolver/sandbox/launch.py",
        old="*policy.readable",
        new="*(each.parent for each in policy.readable)",
        test="sandbox/test_confinement.py::test_only_the_workspace_and_listed_paths_can_be_reached[bubblewrap]",
        symptom="text of outside",
    ),
    Defect(
        guards="the token",
        name="any token is the operator's",
        path="agentevolver/gateway/tokens.py",
        old="if digest in self._built_in:",
        new="if token:",
        test="gateway/test_access.py::test_a_handshake_needs_a_token_and_no_foreign_origin",
        symptom="101 == 401",
    ),
    Defect(
        guards="the Origin check",
        name="another site's page is admitted",
        path="agentevolver/gateway/guard.py",
        old="if origin is None:",
        new="if True:",
        test="gateway/test_access.py::test_a_handshake_needs_a_token_and_no_foreign_origin",
        symptom="101 == 403",
    ),
    Defect(
        guards="held-out secrecy",
        name="the author is shown the held-out cases",
        path="agentevolver/extension/types.py",
        old='{"cases": (), "total": 0}',
        new='{"total": 0}',
        test="extension/test_secret_cases.py::test_an_author_learns_only_how_many_held_out_cases_failed",
        symptom="is contained here",
    ),
    Defect(
        guards="promotion",
        name="the base is not compared with what is live",
        path="agentevolver/extension/stack.py",
        old="verification.base != live",
        new="False",
        test="extension/test_lifecycle.py::test_of_two_versions_checked_on_the_same_base_only_the_first_is_promoted",
        symptom="DID NOT RAISE",
    ),
    Defect(
        guards="promotion",
        name="the gate takes 1 for true",
        path="agentevolver/extension/kinds/comparing.py",
        old="expected is actual",
        new="expected == actual",
        test="extension/test_gate.py::test_values_are_compared_as_json_and_each_failure_shows_expected_beside_actual",
        symptom="'failed'",
    ),
    Defect(
        guards="deletion",
        name="a deleted session's rows linger in the file",
        path="agentevolver/store/scrubbing.py",
        old='connection.execute("VACUUM")',
        new="pass",
        test="session/test_deleting.py::test_rows_that_earlier_deletions_moved_between_pages_leave_no_copy_behind",
        symptom="state.db",
    ),
]

CONSISTENCY = [
    Defect(
        guards="the module contract",
        name="a module imports one that it does not declare",
        path="agentevolver/skill/forgetful.py",
        new="import agentevolver.memory\n",
        test="project/test_modules.py::test_depends_on_lists_exactly_what_a_module_imports[skill]",
        symptom="skill/README.md should say",
    ),
    Defect(
        guards="the module contract",
        name="two modules import each other",
        path="agentevolver/workspace/circular.py",
        new="import agentevolver.tool\n",
        test="project/test_modules.py::test_no_modules_form_a_cycle",
        symptom="import cycle",
    ),
    Defect(
        guards="the module contract",
        name="a module queries the table of another",
        path="agentevolver/skill/prying.py",
        new='UNFINISHED = "SELECT id FROM tasks WHERE finished_ms IS NULL"\n',
        test="project/test_tables.py::test_no_module_holds_sql_that_names_the_table_of_another",
        symptom="skill/prying.py:1 names tasks, a table of session",
    ),
    Defect(
        guards="registration",
        name="a built-in tool is not exported",
        path="agentevolver/tool/default/__init__.py",
        old='"GrepTool",',
        new="",
        test="project/test_modules.py::test_every_built_in_tool_is_exported",
        symptom="GrepTool is not exported",
    ),
    Defect(
        guards="generated files",
        name="the TypeScript lacks a new field",
        path="agentevolver/gateway/commands/docs.py",
        old="class DocumentEntry(Result):\n",
        new="class DocumentEntry(Result):\n    words: int = 0\n",
        test="gateway/test_schema.py::test_generated_files_are_not_stale[typescript-frontend/src/protocol/generated.ts]",
        symptom="Run: agentevolver schema",
    ),
    Defect(
        guards="the register",
        name="a dark file is reported, and the run passes",
        path="tests/support/register.py",
        old="session.exitstatus = pytest.ExitCode.TESTS_FAILED",
        new="pass",
        test="project/test_lanes.py::test_an_unlisted_dark_file_fails_a_run_whose_tests_all_pass",
        symptom="its exit status says that all is well",
    ),
    Defect(
        guards="the manual",
        name="links lead to a missing file and a missing heading",
        path="docs/tools.md",
        new="\nSee [this](renamed.md) and [that](security.md#renamed).\n",
        test="project/test_manual.py::test_every_link_leads_to_a_file_and_a_heading_that_exist",
        symptom="renamed.md: no such file; docs/tools.md: security.md#renamed: no such heading",
    ),
    Defect(
        guards="the manual",
        name="a decision has no alternatives",
        path="decisions/in-haste.md",
        new="# In haste\n\n## Decision\n\nYes.\n\n## Why\n\nTime.\n\n## Alternatives that lost\n",
        test="project/test_manual.py::test_every_record_has_a_title_and_its_three_sections_filled_in[decisions]",
        symptom="in-haste.md needs text",
    ),
    Defect(
        guards="the manual",
        name="a recipe gains a block that nothing runs",
        path="cookbook/agent.md",
        new="\n```python\nprint()\n```\n",
        test="project/test_manual.py::test_a_test_takes_every_block_of_the_readme_and_the_recipes_and_all_python_in_the_manual",
        symptom="No test runs code_blocks('cookbook/agent.md', 'python')[1]",
    ),
    Defect(
        guards="the manual",
        name="a module's README names a file that has gone",
        path="agentevolver/skill/README.md",
        new="\nStart with `loop.py`.\n",
        test="project/test_manual.py::test_every_source_file_and_test_that_the_pages_for_developers_name_exists",
        symptom="skill/README.md: loop.py",
    ),
    Defect(
        guards="the manual",
        name="a page shows a command and an option that do not exist",
        path="docs/tools.md",
        new="\nRun `agentevolver ext bless`, then `agentevolver serve --fast`.\n",
        test="project/test_manual.py::test_every_command_and_option_that_a_page_shows_exists",
        symptom="no command bless; docs/tools.md: serve --fast: no option --fast",
    ),
]

KEPT = "project/test_promises.py::test_every_promise_is_kept_and_every_addition_recorded"
PROMISES = [
    Defect(
        guards="the Python names",
        name="a public name is dropped",
        path="agentevolver/__init__.py",
        new='__all__.remove("run_agent")\n',
        test=f"{KEPT}[python]",
        symptom="run_agent() is gone",
    ),
    Defect(
        guards="the command line",
        name="a flag is renamed",
        path="agentevolver/cli/demo.py",
        old="pause: Annotated[bool, typer.Option(",
        new='pause: Annotated[bool, typer.Option("--wait", ',
        test=f"{KEPT}[cli]",
        symptom="agentevolver demo --pause is gone",
    ),
    Defect(
        guards="the protocol",
        name="a command gains a required parameter",
        path="agentevolver/gateway/commands/docs.py",
        old="class DocumentParams(Params):\n",
        new="class DocumentParams(Params):\n    language: str\n",
        test=f"{KEPT}[protocol]",
        symptom="`docs.get params needs` lost [] and gained ['language']",
    ),
    Defect(
        guards="stored data",
        name="the secrets file is renamed, and an old home's is forgotten",
        path="agentevolver/config/server.py",
        old='"secrets.json"',
        new='"keys.json"',
        test="project/test_homes.py::test_a_kept_home_gives_the_answers_that_its_own_release_gave[0.1.0]",
        symptom="secret.list {} has changed",
    ),
]

DEFECTS = [*INVARIANTS, *DEFENCES, *CONSISTENCY, *PROMISES]
