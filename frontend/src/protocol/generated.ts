// Generated from the server's types. Do not edit; run:
//   agentevolver schema --format typescript > frontend/src/protocol/generated.ts

export const PROTOCOL_VERSION = 1;

export type ErrorCode = "conflict" | "forbidden" | "internal_error" | "invalid_command" | "invalid_json" | "invalid_request" | "not_found" | "not_verified" | "rate_limited" | "too_large" | "unavailable" | "unknown_method" | "unsupported_protocol";

export interface Commands {
  /** List the agents that `task.submit` can name, and the files that failed to declare one. */
  "agent.list": { params: Params; result: AgentList };
  /** List the requests that wait for an answer. */
  "approval.list": { params: ListApprovalsParams; result: WaitingApprovals };
  /** Answer an `approval.requested`: a call, a plan, a question, or (operators only) a grant. */
  "approval.respond": { params: RespondParams; result: Result };
  /** List the tools, skills, agents and environments that are live, MCP tools included. */
  "capability.list": { params: ListCapabilitiesParams; result: CapabilityPage };
  /** List the chat apps that the server can answer in, with the settings and secrets of each. */
  "channel.list": { params: Params; result: ChannelList };
  /** Sign in to a channel. If that works, save its settings and secrets, and enable it. */
  "channel.save": { params: ChannelSaveParams; result: ChannelSaved };
  /** Read one setting. */
  "config.get": { params: ConfigGetParams; result: Setting };
  /** List the states that `config.toml` has been in. */
  "config.history": { params: ConfigHistoryParams; result: ConfigHistory };
  /** Restore an earlier `config.toml`, as a new snapshot. Secrets stay as they are now. */
  "config.rollback": { params: ConfigRollbackParams; result: ConfigChange };
  /** Write a key to `config.toml`, keeping its comments, and append a snapshot. */
  "config.set": { params: ConfigSetParams; result: ConfigChange };
  /** List every setting in force, with where it came from. Secrets are hidden. */
  "config.show": { params: Params; result: Configuration };
  /** On a tour's connection: go on to the next step without waiting. */
  "demo.next": { params: Params; result: Result };
  /** Start a tour in a throwaway home, in place of your last one. Only the model's lines are scripted. Connect with its token, and follow `demo.stepped` on the runtime's stream. It lasts 30 minutes. In the tour's runtime that token is an operator's, so keep it as you keep your own. */
  "demo.start": { params: Params; result: TourTicket };
  /** Read one page of the manual. */
  "docs.get": { params: DocumentParams; result: Document };
  /** List the guides, the other pages of the manual, and then the recipes of the cookbook. */
  "docs.list": { params: Params; result: DocumentList };
  /** Find the sections that have all of the words. */
  "docs.search": { params: SearchDocumentsParams; result: DocumentMatches };
  /** List a tool's recorded calls, newest first. A `user` sees only their own. */
  "extension.calls": { params: RecordedCallsParams; result: RecordedCalls };
  /** Add held-out cases. They may come before the first version, and may not contradict each other. */
  "extension.cases.add": { params: CasesAddParams; result: CasesAdded };
  /** List a component's inherited and held-out cases, retired ones included. */
  "extension.cases.list": { params: CasesListParams; result: CasePage };
  /** Put a retired case back in force. */
  "extension.cases.restore": { params: CaseRestoreParams; result: CasesAdded };
  /** Take a case out of force. A version that failed it must then be verified again. */
  "extension.cases.retire": { params: CaseRetireParams; result: Result };
  /** Hold out a recorded call, such as one that crashed, with its files. */
  "extension.cases.save": { params: CaseSaveParams; result: CasesAdded };
  /** Rule on a dispute or an examiner's case. Versions concerned get a new verdict, with no run. */
  "extension.cases.settle": { params: CaseSettleParams; result: Result };
  /** List the promotions, rejections and rollbacks of all components, newest first. */
  "extension.closed": { params: CursorParams; result: ClosedPage };
  /** Return a unified diff that leads to this version from another. */
  "extension.diff": { params: DiffParams; result: VersionDiff };
  /** Return a version with its cases, as the files of a folder that can be proposed anywhere. */
  "extension.export": { params: ComponentExportParams; result: ComponentExport };
  /** Read a file that a case names by its hash, a chunk at a time. */
  "extension.files.download": { params: CaseFileDownloadParams; result: CaseFileChunk };
  /** Upload a file of up to 50 MB for a case, a chunk at a time. If no case names it, it lasts a day. */
  "extension.files.upload": { params: CaseFileUploadParams; result: CaseFileUpload };
  /** Return a component's live digest, its versions and its history. */
  "extension.get": { params: ComponentGetParams; result: ComponentDetail };
  /** Give one digest what it asks for, and run the gate on it. */
  "extension.grant": { params: VersionParams; result: ProposalReport };
  /** List every proposal, check, grant, ruling, rejection, promotion and rollback, newest first. */
  "extension.history": { params: ComponentHistoryParams; result: HistoryPage };
  /** List what waits for an operator, newest first. */
  "extension.inbox": { params: Params; result: Inbox };
  /** List components by kind and name. */
  "extension.list": { params: ComponentListParams; result: ComponentPage };
  /** Keep drafts and the `auto` policy away from a component, or allow them again. */
  "extension.lock": { params: LockParams; result: Result };
  /** Make a version live, after replaying the calls that were recorded while it waited. `not_verified` unless it passed every case now in force; `conflict` if its base is no longer live. An error whose details have `confirm` names the parameter that would let it go ahead. */
  "extension.promote": { params: PromoteParams; result: LiveVersion };
  /** Store a version and run the gate on it. Of held-out and recorded cases, only counts come back. */
  "extension.propose": { params: ProposeParams; result: ProposalReport };
  /** Turn a version down, with a reason that its author sees. Its drafts stop answering. */
  "extension.reject": { params: RejectParams; result: Result };
  /** Start a session whose task is to fix the tool or environment behind a failed call. */
  "extension.repair": { params: RepairParams; result: RepairTask };
  /** Return a version's latest evidence and its diff. Only operators are shown the secret cases. */
  "extension.review": { params: VersionParams; result: VersionReview };
  /** Request changes: start a session whose task is to propose a version that meets these comments. */
  "extension.revise": { params: ReviseParams; result: RepairTask };
  /** List the requests for changes that led to a version or were made of it, with what came of each. */
  "extension.revisions": { params: VersionParams; result: ChangeRequests };
  /** Go back to an earlier version. Rolling back the only one withdraws the component. */
  "extension.rollback": { params: RollbackParams; result: RolledBack };
  /** Wait until every save in the home's `components/` has been checked, and say what came of each. */
  "extension.scan": { params: Params; result: ComponentFolders };
  /** Return a version's files. */
  "extension.source": { params: SourceParams; result: VersionSource };
  /** List the evolved tools that `tool.call` would reach, with their schemas. */
  "extension.tools": { params: EvolvedToolsParams; result: EvolvedToolPage };
  /** Give a component's authors their day's tries at the held-out cases again. */
  "extension.tries.reset": { params: ComponentParams; result: Result };
  /** Call any version of a tool in a scratch workspace. It counts for nothing and is not recorded. One with hosts sends no write, and reads only once it is granted. One with the whole network uses it for real, unless it is given `http`. */
  "extension.try": { params: TryParams; result: TryResult };
  /** Clear the flag that a crash or a failed case left on a component. */
  "extension.unflag": { params: ComponentParams; result: Result };
  /** Return calls, refusals, crashes and latency by version, with series, and what it has saved. */
  "extension.usage": { params: ComponentUsageParams; result: ComponentUsage };
  /** Check a version again, on top of what is live now. It costs no try, and lifts a rejection. */
  "extension.verify": { params: VerifyParams; result: ProposalReport };
  /** Roll back every version, so that none is live. Nothing is deleted. */
  "extension.withdraw": { params: WithdrawParams; result: RolledBack };
  /** Ask a gateway that a local command started to exit now, if it is idle. Any other declines. */
  "gateway.retire": { params: RetireParams; result: Retired };
  /** Say what this server is, and who it takes you for. */
  "hello": { params: Params; result: Hello };
  /** Read a server's entry, to edit it. */
  "mcp.get": { params: McpServerParams; result: McpEntry };
  /** List the servers of `mcp.json`. Only operators see errors, warnings and the file's path. */
  "mcp.list": { params: ListMcpServersParams; result: McpServers };
  /** Begin to sign in to a server with OAuth. The same person then sends `mcp.login.finish`. */
  "mcp.login": { params: McpLoginParams; result: McpLogin };
  /** Finish signing in, keep the tokens in the home, and connect to the server with them. */
  "mcp.login.finish": { params: FinishMcpLoginParams; result: ServerStatus };
  /** Forget a server's tokens, and ask their issuer to revoke them. */
  "mcp.logout": { params: McpServerParams; result: ServerStatus };
  /** Stop a server and connect to it again. The response comes once that has worked or failed. */
  "mcp.reconnect": { params: McpServerParams; result: ServerStatus };
  /** Remove an entry from `mcp.json`, and stop its server. */
  "mcp.remove": { params: McpServerParams; result: Result };
  /** Add or replace an entry of `mcp.json`. The response comes once it has connected or failed. */
  "mcp.save": { params: SaveMcpServerParams; result: ServerStatus };
  /** Connect with an entry and list its tools, without saving it. A command runs outside the sandbox. */
  "mcp.test": { params: McpEntryParams; result: ServerStatus };
  /** Delete the matching scopes from every store, history included. It cannot be undone. With neither `user` nor `tenant`, only the caller's own are cleared, also for an operator. */
  "memory.clear": { params: MemoryScopeParams; result: ClearedMemories };
  /** Read a page. By default it is the caller's, with the default agent, no source and no project. */
  "memory.get": { params: GetMemoryParams; result: MemoryPage };
  /** List the changes to a page. `memory.get` reads any of them. */
  "memory.history": { params: MemoryScopeParams; result: MemoryHistory };
  /** List the scopes that have a memory and match the given fields. Operators see everyone's. */
  "memory.list": { params: ListMemoriesParams; result: MemoryScopes };
  /** Replace a page, of at most 16,000 characters. Agents see it from their next task. */
  "memory.set": { params: SetMemoryParams; result: MemoryPage };
  /** Take back a page's latest change. Each further undo goes one more change back. */
  "memory.undo": { params: UndoMemoryParams; result: MemoryPage };
  /** List the providers, and say whether the default model is set up. Nobody is contacted. */
  "model.providers": { params: Params; result: ProviderList };
  /** Test a model. If it answers, make it the default, and save the key for that address alone. */
  "model.save": { params: ModelSaveParams; result: ModelSaved };
  /** Ask a model for one word, which costs a few tokens, and report what happened. */
  "model.test": { params: ModelTestParams; result: Probe };
  /** Let commands and `fetch_page` reach hosts without asking. */
  "network.allow": { params: HostsParams; result: ChangedHosts };
  /** List the hosts that are reached without asking. An operator sees every person's. */
  "network.list": { params: ListHostsParams; result: AllowedHosts };
  /** Have hosts ask again. A running command keeps those that it has reached. */
  "network.withdraw": { params: HostsParams; result: ChangedHosts };
  /** Remove all that a plugin added, now and after a restart. Calls under way finish. */
  "plugin.disable": { params: PluginParams; result: PluginStatus };
  /** Switch a plugin on, one that was just installed included. If it is broken, `state` is `failed`. */
  "plugin.enable": { params: PluginParams; result: PluginStatus };
  /** List the states that a plugin's own table of `config.toml` has been in, without its secrets. */
  "plugin.history": { params: PluginHistoryParams; result: ConfigHistory };
  /** List the installed plugins, each broken one with the reason. */
  "plugin.list": { params: Params; result: PluginList };
  /** Restore a plugin's settings, and try it again if it had failed. Its secrets stay as they are. */
  "plugin.rollback": { params: PluginRollbackParams; result: ConfigChange };
  /** Say what components have saved in your tasks, or for an operator in all, and what to schedule. */
  "savings.get": { params: SavingsParams; result: SavingsOverview };
  /** Have an agent or a tool run at certain times, or at each webhook, with your rights. */
  "schedule.create": { params: CreateScheduleParams; result: SavedSchedule };
  /** Stop a schedule's run, and erase it with its history and its own folder. */
  "schedule.delete": { params: ScheduleParams; result: Result };
  /** Describe one schedule. */
  "schedule.get": { params: ScheduleParams; result: ScheduleInfo };
  /** List your schedules, newest first. An operator sees everyone's. */
  "schedule.list": { params: ListSchedulesParams; result: SchedulePage };
  /** Pause a schedule, or resume it. A run that has started goes on. */
  "schedule.pause": { params: PauseScheduleParams; result: ScheduleInfo };
  /** Give the next times of a cron expression. */
  "schedule.preview": { params: PreviewParams; result: Preview };
  /** Start a run now, even of a paused schedule. It is `skipped` if another is going. */
  "schedule.run": { params: RunScheduleParams; result: RunInfo };
  /** List a schedule's runs, newest first, with the times that were missed or skipped. */
  "schedule.runs": { params: ListRunsParams; result: RunPage };
  /** Change the fields that you give. Null clears one. A new timing or work replaces the old. */
  "schedule.update": { params: UpdateScheduleParams; result: SavedSchedule };
  /** Delete a saved secret. */
  "secret.delete": { params: SecretParams; result: Result };
  /** List the names of the saved secrets. */
  "secret.list": { params: Params; result: SecretList };
  /** Save a secret, such as a provider's key. No command ever returns its value. A key that replaces one from `model.save` keeps its address. */
  "secret.set": { params: SecretSetParams; result: SecretEntry };
  /** Queue a task that replaces what the model reads with a summary. The transcript is unchanged. */
  "session.compact": { params: CompactParams; result: Submitted };
  /** Say how full the model's context is. */
  "session.context": { params: SessionParams; result: ContextUse };
  /** Start a session. */
  "session.create": { params: CreateSessionParams; result: SessionInfo };
  /** Cancel a session's tasks and erase it, with its workspace unless that is an operator's folder. */
  "session.delete": { params: SessionParams; result: Result };
  /** Read one page of a stream, forwards or backwards. */
  "session.events": { params: EventsParams; result: EventPage };
  /** Read a session as JSON Lines or Markdown, a piece at a time, up to its end at the first call. */
  "session.export": { params: ExportSessionParams; result: ExportPiece };
  /** Start a session with another's history up to an event. What was unfinished there is cancelled. */
  "session.fork": { params: ForkSessionParams; result: SessionInfo };
  /** Describe one session. */
  "session.get": { params: SessionParams; result: SessionInfo };
  /** List your sessions, last used first. An operator sees everyone's. */
  "session.list": { params: ListSessionsParams; result: SessionPage };
  /** Set a session's mode. It holds in a running task too, and `plan` refuses a change that waits. */
  "session.mode.set": { params: ModeParams; result: Result };
  /** Read the earlier events that still hold at `before_seq`, to show a session from there on. They are unanswered requests for approval, the last result of `todo`, the running task's `task.started`, and each queued task's `task.submitted`. `has_more` says that not all would fit. */
  "session.outstanding": { params: OpenEventsParams; result: EventPage };
  /** Read the whole payload of an event that is marked `truncated`, a piece at a time. */
  "session.payload": { params: PayloadParams; result: PayloadChunk };
  /** Pin a session in your own list, or unpin it. */
  "session.pin": { params: PinSessionParams; result: Result };
  /** Give a session a new name. */
  "session.rename": { params: RenameSessionParams; result: SessionInfo };
  /** Find sessions by their names and their tasks' requests, answers and scripts, last used first. */
  "session.search": { params: SearchSessionsParams; result: SessionMatches };
  /** Queue a task that runs one shell command and asks no model. Later tasks see its output. */
  "session.shell": { params: ShellParams; result: Submitted };
  /** After the response, receive every event past `after_seq`, once and in order. Subscribing again replaces the subscription. If the session is deleted, the frame `{"kind": "end", "session_id": …}` ends it. */
  "session.subscribe": { params: SubscribeParams; result: Subscribed };
  /** End a subscription. None of its events follows the response. */
  "session.unsubscribe": { params: StreamParams; result: Unsubscribed };
  /** Write another description into an installed skill's `SKILL.md`, such as one from `skill.tune`. */
  "skill.describe": { params: DescribeSkillParams; result: Result };
  /** Read a skill's instructions, and the names of its files. */
  "skill.get": { params: GetSkillParams; result: SkillDetail };
  /** Copy one skill or many into the home. One that is there already gives `conflict`. */
  "skill.install": { params: InstallSkillsParams; result: InstalledSkills };
  /** List the skills by name, and the folders that could not be read with the reasons. */
  "skill.list": { params: ListSkillsParams; result: SkillPage };
  /** Delete a skill from the home. */
  "skill.remove": { params: RemoveSkillParams; result: Result };
  /** Search the sources in `skills.sources` for skills to install. */
  "skill.search": { params: SearchSkillsParams; result: FoundSkills };
  /** Improve a description against requests that should and should not load the skill. A part of them is held out, to judge the result. For an evolved skill, a better description is proposed as a version. `skill.describe` saves it to an installed one. */
  "skill.tune": { params: TuneSkillParams; result: TunedSkill };
  /** Start a session whose task writes what is suggested. A second time, it gives the same task. */
  "suggestion.accept": { params: AcceptSuggestionParams; result: Accepted };
  /** Stop suggesting this, however often it recurs. It can still be accepted. */
  "suggestion.dismiss": { params: SuggestionParams; result: Result };
  /** List what was noticed in your own tasks, newest first, and for an operator in the components. */
  "suggestion.list": { params: ListSuggestionsParams; result: SuggestionList };
  /** Stop a queued or running task. The response comes once it has stopped. */
  "task.cancel": { params: TaskParams; result: Cancelled };
  /** List the files that a task added, modified or deleted, with any tool. */
  "task.changes": { params: TaskChangesParams; result: TaskChanges };
  /** Describe one task. */
  "task.get": { params: GetTaskParams; result: TaskInfo };
  /** List your tasks across sessions, last submitted first. An operator sees everyone's. */
  "task.list": { params: ListTasksParams; result: TaskPage };
  /** Queue a task behind the session's others. Subscribe to the session to follow it. */
  "task.submit": { params: SubmitParams; result: Submitted };
  /** Put files back as they were before a task. One that has changed since is left alone. */
  "task.undo": { params: TaskUndoParams; result: Undone };
  /** Give your tokens and cost over time, deleted sessions included. An operator gets everyone's. */
  "task.usage": { params: TaskUsageParams; result: UsageOverTime };
  /** Let in again a token that is on hold since a restore, or a plugin's user who was revoked. */
  "token.confirm": { params: TokenConfirmParams; result: Result };
  /** Create a user, or another operator, with a token of their own. */
  "token.create": { params: TokenCreateParams; result: NewToken };
  /** List the named tokens. */
  "token.list": { params: Params; result: TokenList };
  /** Revoke a token, close its connections with code 4401, and end its user's tasks and jobs. The response comes once they have stopped. The user's sessions and memory remain. A plugin's user, such as `oidc:kim`, is refused with any token until `token.confirm`. */
  "token.revoke": { params: TokenRevokeParams; result: Result };
  /** Call a tool as a model would. A failing tool, or bad arguments, give `success: false`. With no session it runs in an empty scratch workspace, logs to the runtime's stream, and is refused if it needs an approval. */
  "tool.call": { params: CallToolParams; result: ToolAnswer };
  /** Describe the version of a tool that a call would reach, even if only a task can call it. */
  "tool.get": { params: ToolParams; result: ToolInfo };
  /** Call a tool once for each set of arguments, as `tool.call` would, with one approval for all. Calls with no effect run in parallel, and others in order. A failure loses no other result. */
  "tool.map": { params: MapToolParams; result: ToolAnswers };
  /** Stop a batch that you began on this gateway. Its `tool.map` answers with the results so far. */
  "tool.stop": { params: StopBatchParams; result: Result };
  /** Give the same as CSV: a row for each quarter of an hour, task, purpose, model and agent. */
  "usage.export": { params: UsageExportParams; result: UsageRows };
  /** Give your tokens and cost by user, model, agent and purpose. An operator gets everyone's. */
  "usage.report": { params: UsageFilterParams; result: UsageReport };
  /** List up to 2,000 who have a token or a session, with their role, last activity and spending. */
  "user.list": { params: Params; result: People };
  /** Read a file's exact bytes, a chunk at a time. */
  "workspace.download": { params: DownloadParams; result: FileChunk };
  /** List the folders that you may give `session.create` as `workspace_name`. */
  "workspace.list": { params: Params; result: OfferedWorkspaces };
  /** Read the first 160 kB of a text file, in whatever encoding it was saved. */
  "workspace.read": { params: FileParams; result: FileText };
  /** List a folder of a session's workspace. Links are not followed. */
  "workspace.tree": { params: TreeParams; result: FileTree };
  /** Create or replace a file, a chunk at a time. A gap is a `conflict` with `expected_offset`. */
  "workspace.upload": { params: UploadParams; result: Uploaded };
}

export interface Events {
  "agent.completed": AgentCompleted;
  "agent.started": AgentStarted;
  "approval.requested": ApprovalRequested;
  "approval.resolved": ApprovalResolved;
  "compaction.completed": CompactionCompleted;
  "compaction.started": CompactionStarted;
  "demo.stepped": Step;
  "event.expired": EventExpired;
  "extension.changes_requested": ExtensionChangesRequested;
  "extension.examined": ExtensionExamined;
  "extension.flagged": ExtensionFlagged;
  "extension.promoted": ExtensionPromoted;
  "extension.proposed": ExtensionProposed;
  "extension.rejected": ExtensionRejected;
  "extension.rolled_back": ExtensionRolledBack;
  "extension.seconded": ExtensionSeconded;
  "extension.updated": ExtensionUpdated;
  "extension.verified": ExtensionVerified;
  "history.imported": HistoryImported;
  "history.noted": HistoryNoted;
  "memory.extracted": FactsExtracted;
  "message.completed": MessageCompleted;
  "message.delta": MessageDelta;
  "message.discarded": MessageDiscarded;
  "message.rejected": MessageRejected;
  "message.started": MessageStarted;
  "prompt.fixed": PromptFixed;
  "prompt.updated": PromptUpdated;
  "session.created": SessionCreated;
  "session.mode_changed": ModeChanged;
  "session.renamed": SessionRenamed;
  "suggestion.changed": SuggestionsChanged;
  "suggestion.made": SuggestionMade;
  "task.cancelled": TaskCancelled;
  "task.completed": TaskCompleted;
  "task.failed": TaskFailed;
  "task.rendered": TaskRendered;
  "task.resumed": TaskResumed;
  "task.started": TaskStarted;
  "task.steered": TaskSteered;
  "task.submitted": TaskSubmitted;
  "task.undone": TaskUndone;
  "tool.completed": ToolCompleted;
  "tool.progressed": ToolProgressed;
  "tool.started": ToolStarted;
}

export type Method = keyof Commands;
export type EventType = keyof Events;

/** An event whose `type` decides its `payload`. */
export type GatewayEvent<T extends EventType = EventType> = {
  [K in T]: Omit<Envelope, "type" | "payload"> & { type: K; payload: Events[K] };
}[T];

export interface AcceptSuggestionParams {
  suggestion_id: string;
  /** By default, that of the latest of its tasks. */
  model?: string | null;
}

export interface Accepted {
  session_id: string;
  task_id: string;
}

/** The last event of a sub-agent's branch, however it ended. */
export interface AgentCompleted {
  branch: string;
  call_id: string | null;
  agent: string;
  success: boolean;
  /** Its answer, or why it has none. */
  text: string;
  /** Of this branch alone. */
  usage: Usage;
}

export interface AgentList {
  agents: Listing[];
  /** The files in the home's `agents/` that cannot be used. Only operators are shown them. */
  problems: UnreadableAgent[];
  /** About files that list a tool which does not exist. Only operators are shown them. */
  warnings: string[];
}

/** The first event of a sub-agent's branch. It ends in one `agent.completed`. */
export interface AgentStarted {
  branch: string;
  /** The branch that holds the delegating call. `None` is the session's own. */
  parent_branch: string | null;
  call_id: string | null;
  agent: string;
  request: string;
}

/** A host that commands and `fetch_page` reach without asking. */
export interface AllowedHost {
  host: string;
  /** `server`: it is in `network.allow_hosts`. `user`: it is allowed in all of one person's sessions. */
  scope: "server" | "user" | "session";
  user: string | null;
}

export interface AllowedHosts {
  hosts: AllowedHost[];
}

/** A task waits for `approval.respond`. A question is answered in that command's `comment`. */
export interface ApprovalRequested {
  kind: "tool" | "plan" | "question" | "grant";
  /** Why the call needs approval, the plan, or the question. */
  prompt: string;
  /** The tool or component concerned. */
  name: string;
  arguments: Record<string, unknown>;
  /** Suggested answers to a question. */
  options: string[];
  operator_only: boolean;
  /** What `allow_session` would cover, if that is not the tool: a host, for example. */
  scope: string;
  /** What `allow_prefix` would cover: the commands that begin so. Empty where that is not offered. */
  prefix: string;
  /** The host that it asks for, which `allow_always` would cover. Empty where that is not offered. */
  host: string;
  /** What the call would change in a file, as a unified diff. */
  diff: string;
  /** A yes leads to an effect, so a switch to `plan` withdraws the request. */
  mutates: boolean;
  approval_id: string;
  call_id: string | null;
  expires_at: string;
}

/** A person answered, nobody did in time, or the task ended or was put in plan mode first. */
export interface ApprovalResolved {
  approval_id: string;
  decision: "allow_once" | "allow_prefix" | "allow_session" | "allow_always" | "reject" | "expired" | "cancelled";
  comment: string;
  by: string | null;
}

/** Text that goes with a message without being its sender's words, such as a file. */
export interface AttachedText {
  name: string;
  text: string;
}

/** An image for the model to look at. */
export interface Attachment {
  media_type: string;
  /** The bytes, in base64. */
  data: string;
}

/** Who proposed something. */
export interface Author {
  /** The user, or the user whose agent it was. */
  name: string;
  /** `operator` means that an operator wrote it in person. A model is an `agent`, whoever it works for. */
  kind: "operator" | "user" | "agent";
  session_id: string | null;
  task_id: string | null;
  call_id: string | null;
}

export interface CallToolParams {
  name: string;
  session_id?: string | null;
  arguments?: Record<string, unknown>;
}

export interface Cancelled {
  /** False if the task had ended already. */
  cancelled: boolean;
}

/** How near one user is to the daily cap. */
export interface CapStanding {
  user: string;
  /** Since midnight UTC, on everything. */
  spent_today_usd: number;
  cap_usd: number | null;
  /** Whether there is a cap for everyone, which does not hold for this operator. */
  exempt: boolean;
}

export interface CapabilityPage {
  capabilities: Listing[];
  next_cursor: string | null;
}

/** A case that later versions must pass. */
export interface CaseEntry {
  case_id: string;
  role: "inherited" | "held_out";
  origin: "author" | "operator" | "examiner" | "recorded" | "earlier_run" | "hidden_run";
  /** Null if it is too large to send. */
  case: Record<string, unknown> | null;
  /** Why it is no longer in force. */
  retired: string | null;
}

export interface CaseFileChunk {
  /** In base64. */
  data: string;
  size_bytes: number;
  next_offset: number | null;
}

export interface CaseFileDownloadParams {
  sha256: string;
  offset?: number;
}

export interface CaseFileUpload {
  upload_id: string;
  /** After the final chunk, what to write in a case's `files` as the file's content. */
  file: Record<string, unknown> | null;
}

export interface CaseFileUploadParams {
  /** Up to 512 KiB, in base64. */
  data: string;
  /** From the answer to the first chunk. */
  upload_id?: string | null;
  offset?: number;
  /** False if more chunks follow. */
  final?: boolean;
}

export interface CasePage {
  cases: CaseEntry[];
  next_cursor: string | null;
}

export interface CaseRestoreParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  case_id: string;
}

/** One case beside what happened. The three texts are for reading, and long ones are cut. */
export interface CaseResult {
  case_id: string;
  /** `changed` and `noted` fail nothing, and are for the reviewer to judge. Nor does a recorded crash that is `unfixed`. */
  status: "passed" | "failed" | "disputed" | "changed" | "noted" | "fixed" | "unfixed" | "skipped";
  origin: "author" | "operator" | "examiner" | "recorded" | "earlier_run" | "hidden_run";
  given: string;
  expected: string;
  actual: string;
  /** Where the two first differ, or a traceback. */
  detail: string;
  /** Where second authors were asked, the answers of all independent sources. */
  answers: SourceAnswer[];
  trials: Trials | null;
  /** What it asked of its hosts, a line each. */
  requests: string[];
  /** How those differ from the requests that an earlier version made, a line each. */
  request_changes: string[];
}

export interface CaseRetireParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** An inherited, held-out or recorded case. The first 8 characters are enough. */
  case_id: string;
  reason?: string;
}

export interface CaseSaveParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** From `extension.calls`. The first 8 characters are enough. */
  recorded_call: string;
  /** Such as `{"expect": 0}`. By default the call must be refused. */
  expectation?: Record<string, unknown>;
}

export interface CaseSettleParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  case_id: string;
  /** `uphold`: the independent sources are right. `dismiss`: the version is. Where second authors were asked, the right answer is the operator's case from now on. */
  ruling: "uphold" | "dismiss";
  /** The version that is right. Needed only if several dispute the case with different answers. */
  digest?: string | null;
}

export interface CasesAddParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  cases: Record<string, unknown>[];
  /** The session whose workspace `{"from": …}` files are copied from. */
  session_id?: string | null;
}

export interface CasesAdded {
  /** How many were new. */
  added: number;
  /** Those of them that the live tool or environment fails. It is flagged if there are any. */
  live_failures?: CaseResult[];
}

export interface CasesListParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  cursor?: string | null;
}

/** What a reviewer asked to be changed in a version, and what came of it. */
export interface ChangeRequest {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  at: string;
  by: string;
  note: string;
  comments: LineCommentOutput[];
  session_id: string;
  task_id: string;
  /** The newest version that its session has proposed. */
  revision: VersionSummary | null;
  /** Its task has not ended, and has proposed nothing yet that did not fail. */
  working: boolean;
}

export interface ChangeRequests {
  /** Oldest first. */
  requests: ChangeRequest[];
}

export interface ChangedFile {
  /** A repository's own files are one entry, its `.git`. */
  path: string;
  change: "added" | "modified" | "deleted";
  undone: boolean;
  /** A unified diff, if that was asked for and the file is text. */
  diff: string | null;
  /** What a diff does not show, or why there is none. */
  note: string;
}

export interface ChangedHosts {
  /** Those that were given, as they are stored. */
  hosts: string[];
}

export interface ChannelInfo {
  name: string;
  /** How to get an account or a bot for it. */
  description: string;
  settings: Setting[];
  /** The name of each secret that it needs, and whether that is set. */
  secrets: Record<string, boolean>;
}

export interface ChannelList {
  channels: ChannelInfo[];
}

export interface ChannelSaveParams {
  name: string;
  /** Keys of `[channels.<name>]`. The others stay as they are. */
  settings?: Record<string, JsonValue>;
  /** Values by the names that `channel.list` gives. One that is left out stays as it is. */
  secrets?: Record<string, string>;
}

export interface ChannelSaved {
  /** Who may write to it. */
  allow: string[];
  /** The secrets and settings that were saved, but for which a variable or a flag is in force. */
  overridden: string[];
}

/** One of the gate's checks. */
export interface Check {
  name: "contract" | "own_cases" | "inherited_cases" | "dependents" | "held_out_cases" | "replay" | "second_opinions";
  status: "passed" | "failed" | "disputed" | "skipped";
  detail: string;
  /** How many cases it had. An author is told 0 for the secret checks. */
  total: number;
  failures: number;
  changed: number;
  /** How many recorded crashes happen again. */
  unfixed: number;
  /** As many as fit, failures first. Only `extension.review` shows those of the secret checks. */
  cases: CaseResult[];
}

export interface ClearedMemories {
  /** How many scopes. */
  cleared: number;
}

/** A decision on a version. */
export interface ClosedEntry {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  seq_no: number;
  at: string;
  /** `promoted`, `rejected`, `grant_refused` or `rolled_back`. */
  action: string;
  by: string | null;
  detail: string;
}

export interface ClosedPage {
  entries: ClosedEntry[];
  next_cursor: string | null;
}

export interface CompactParams {
  session_id: string;
  /** What the summary must not lose. */
  keep?: string;
  model?: string | null;
}

/** From here on the model reads a summary in place of the early messages. The transcript is unchanged. */
export interface CompactionCompleted {
  message_id: string;
  summary: string;
  /** Messages begun by this event or earlier are replaced, each with the results of its calls. */
  through_seq: number;
  usage: Usage;
}

/** One attempt at a summary. It ends in `compaction.completed` or `message.discarded`. */
export interface CompactionStarted {
  message_id: string;
  model: string;
}

/** A component with its timeline. Both lists are oldest first, and hold the newest that fit. */
export interface ComponentDetail {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  description: string;
  live: string | null;
  live_version: number | null;
  /** 0 while it has only held-out cases. */
  latest_version: number;
  /** Of the live version, or else the latest. */
  author: Author | null;
  locked: boolean;
  flag: ComponentFlag | null;
  /** Says what answers in place of the live version, such as a skill of its name in the home. */
  hidden: string | null;
  /** How many more calls the live version is on probation for. */
  probation_left: number;
  calls: number;
  last_used_at: string | null;
  versions: VersionSummary[];
  history: HistoryEntry[];
  has_more: boolean;
  /** Version numbers, with the live one last. A rollback makes the one before it live. */
  stack: number[];
  /** Only operators are told. */
  held_out_cases: number | null;
  /** Today's runs of its secret cases that are left to the caller and their agents. */
  tries_left: number;
  /** Those left to all authors together. */
  total_tries_left: number;
  /** Of the live version. */
  reach: Reach | null;
  used_by: Dependent[];
}

export interface ComponentExport {
  version: number;
  digest: string;
  files: Record<string, string>;
  /** The large files that its cases take `from` the folder: each path, and the hash to download. */
  case_files: Record<string, string>;
  /** Unless it is null, ask again with it and this digest, and append each file's text to what came. */
  next_cursor: string | null;
}

export interface ComponentExportParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** Default: the live version. */
  digest?: string | null;
  /** Include the operators' held-out cases, which stop being secret wherever an author can read them. */
  held_out?: boolean;
  cursor?: string | null;
}

/** A crash that did not roll the live version back, or a held-out case that it fails. */
export interface ComponentFlag {
  version: number;
  digest: string;
  cause: "crash" | "case";
  reason: string;
  recorded_call: string | null;
  at: string;
}

export interface ComponentFolders {
  path: string;
  folders: FolderStatus[];
}

export interface ComponentGetParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** With `before_generation`, pages back through a long timeline. */
  before_version?: number;
  before_generation?: number;
}

export interface ComponentHistoryParams {
  cursor?: string | null;
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
}

export interface ComponentListParams {
  kind?: "tool" | "skill" | "agent" | "environment" | null;
  cursor?: string | null;
}

export interface ComponentPage {
  components: ComponentSummary[];
  next_cursor: string | null;
}

export interface ComponentParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
}

/** One line of the list of components. */
export interface ComponentSummary {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  description: string;
  live: string | null;
  live_version: number | null;
  /** 0 while it has only held-out cases. */
  latest_version: number;
  /** Of the live version, or else the latest. */
  author: Author | null;
  locked: boolean;
  flag: ComponentFlag | null;
  /** Says what answers in place of the live version, such as a skill of its name in the home. */
  hidden: string | null;
  /** How many more calls the live version is on probation for. */
  probation_left: number;
  calls: number;
  last_used_at: string | null;
}

export interface ComponentUsage {
  versions: VersionUsage[];
  payoff: Payoff;
}

export interface ComponentUsageParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** How far back the series go. The totals are for all time. */
  days?: number;
  interval?: "hour" | "day";
}

export interface ConfigChange {
  /** The snapshot that this change appended. */
  version: number;
  /** Keys whose new values apply at the next start. */
  restart_required: string[];
  /** Keys whose new values are hidden by a flag or a variable. */
  overridden: string[];
}

export interface ConfigGetParams {
  /** Dotted, as in `limits.tasks_per_hour`. A part that has a dot of its own goes in double quotes. */
  key: string;
}

export interface ConfigHistory {
  /** Newest first. */
  snapshots: ConfigSnapshot[];
  has_more: boolean;
}

export interface ConfigHistoryParams {
  before_version?: number;
  limit?: number;
}

export interface ConfigRollbackParams {
  version: number;
  /** `conflict` if any of the settings has changed since this version. */
  expected_version?: number | null;
}

export interface ConfigSetParams {
  /** Dotted, as in `limits.tasks_per_hour`. A part that has a dot of its own goes in double quotes. */
  key: string;
  /** Null removes the key from the file. */
  value: JsonValue;
  /** More keys and values for the same write, such as a certificate's key. */
  also?: Record<string, JsonValue>;
  /** `conflict` if one of the keys has changed since this version. */
  expected_version?: number | null;
}

export interface ConfigSnapshot {
  version: number;
  /** A user's name, or `file` for an edit made by hand. */
  author: string;
  reason: string;
  created_at: string;
  /** The file, without its secrets. */
  content: string;
}

export interface Configuration {
  path: string;
  /** The snapshot in force. A write can give it as `expected_version`. */
  version: number;
  settings: Setting[];
  /** Why the file on disk is not in force, with the line. */
  problem: string | null;
  /** Tables of the file that nothing reads. */
  unknown_tables: string[];
}

export interface ContextUse {
  /** In the last request and its reply. Null before the first reply, and just after a summary. */
  used_tokens: number | null;
  /** What that reply's model can hold, if it is known. */
  window_tokens: number | null;
}

/** What a version turned out to be when it was loaded. */
export interface Contract {
  description: string;
  /** How it is called. For a tool, the JSON Schema of its arguments. */
  interface: Record<string, unknown>;
}

export interface CreateScheduleParams {
  /** Five fields, such as `0 8 * * MON-FRI`. Give one of `cron`, `every_s`, `at` and `webhook`. */
  cron?: string | null;
  /** Of `cron`, and of an `at` that has no offset. An IANA name, such as `Europe/Berlin`. */
  timezone?: string;
  /** At least 60 for a user. */
  every_s?: number | null;
  /** One time, in ISO 8601. */
  at?: string | null;
  /** It runs at each `POST /hooks/<schedule_id>`. */
  webhook?: boolean;
  /** A request for an agent. Give this or `tool`. */
  content?: string | null;
  agent?: string | null;
  /** For the agent, or for a repair. */
  model?: string | null;
  /** It is called with `arguments`, and no model is asked. */
  tool?: string | null;
  arguments?: Record<string, unknown>;
  /** The tool's argument that gets a webhook's body. Default: `body`, if it has one. */
  body_argument?: string | null;
  /** With `file`, the argument is the path of a file that holds the body. */
  body_as?: "text" | "json" | "file";
  /** If the tool crashes, start a task that proposes a fix. */
  repair?: boolean;
  /** An existing folder; operators only. By default it has a folder of its own, which lasts between runs. */
  workspace?: string | null;
  /** One of those that `workspace.list` offers. */
  workspace_name?: string | null;
  /** Work in this session's folder. */
  session_id?: string | null;
  mode?: "plan" | "ask" | "auto" | null;
  /** For each run. */
  budget?: TaskBudgetInput | null;
  /** Hosts that a run reaches without asking. */
  allow_hosts?: string[];
  delivery?: DeliveryInput | null;
  /** What a webhook's sender signs with. By default the server makes one. */
  secret?: string | null;
  /** What signs deliveries to a `url`. By default the server makes one. */
  delivery_secret?: string | null;
  name: string;
}

export interface CreateSessionParams {
  /** Without one, the session is named after its first request. */
  name?: string | null;
  /** An existing folder; operators only. Without one, the session gets a fresh folder. */
  workspace?: string | null;
  /** One of those that `workspace.list` offers. */
  workspace_name?: string | null;
  /** The front end that opens it, such as `telegram`. */
  source?: string;
}

export interface CursorParams {
  cursor?: string | null;
}

/** Where results go: `channel` with `chat`, or `url`. */
export interface DeliveryInput {
  channel?: string | null;
  /** A chat's id, or an email address. */
  chat?: string | null;
  /** It is sent a POST, signed as Standard Webhooks describes. All that follows its host is shown as `[redacted]`. An update that sends that back keeps the address. */
  url?: string | null;
  /** A failure is delivered whatever this says. */
  when?: "always" | "failure" | "changed";
  /** Files of the workspace to send too, besides those that the run names. */
  files?: string[];
}

/** Where results go: `channel` with `chat`, or `url`. */
export interface DeliveryOutput {
  channel: string | null;
  /** A chat's id, or an email address. */
  chat: string | null;
  /** It is sent a POST, signed as Standard Webhooks describes. All that follows its host is shown as `[redacted]`. An update that sends that back keeps the address. */
  url: string | null;
  /** A failure is delivered whatever this says. */
  when: "always" | "failure" | "changed";
  /** Files of the workspace to send too, besides those that the run names. */
  files: string[];
}

export interface DeliveryState {
  status: "pending" | "sent" | "failed";
  attempts: number;
  error: string | null;
}

/** Something that uses a component. */
export interface Dependent {
  /** `tool` or `environment`, or another module's word, such as `schedule`. */
  kind: string;
  name: string;
  /** If its name does not identify it. */
  id: string | null;
  /** If it has one, only they and operators are told of it. */
  owner: string | null;
  /** The component that it calls, if it does not call this one itself. */
  through: string | null;
}

export interface DescribeSkillParams {
  name: string;
  description: string;
  /** `conflict` if this is no longer its description. */
  expected?: string | null;
}

export interface DiffParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  /** The digest to compare with. Default: the live version, or nothing. */
  against?: string | null;
}

export interface Document {
  path: string;
  title: string;
  /** Markdown. */
  content: string;
}

export interface DocumentEntry {
  path: string;
  title: string;
}

export interface DocumentList {
  documents: DocumentEntry[];
}

export interface DocumentMatch {
  path: string;
  title: string;
  /** Of the section that has the words. */
  heading: string;
  excerpt: string;
}

export interface DocumentMatches {
  /** The best 30. */
  matches: DocumentMatch[];
}

export interface DocumentParams {
  /** As `docs.list` gives it. */
  path: string;
}

export interface DownloadParams {
  session_id: string;
  path: string;
  offset?: number;
  max_bytes?: number;
}

/** What some tasks took together. In a saving, a figure below zero is a loss. */
export interface Effort {
  tasks: number;
  /** Requests to a model. */
  steps: number;
  tokens: number;
  /** Null if a model had no price. */
  cost_usd: number | null;
  duration_ms: number;
}

/** One event of a stream, as clients see it. */
export interface Envelope {
  kind: "event";
  type: string;
  /** Null on the runtime's stream. */
  session_id: string | null;
  task_id: string | null;
  seq_no: number;
  timestamp: string;
  protocol_version: number;
  /** The sub-agent's conversation that it belongs to. Absent for the session's own. */
  branch?: string | null;
  /** Present when `payload` is a preview. `session.payload` gives the whole. */
  truncated?: boolean;
  payload: Record<string, unknown>;
}

/** Stands for an event of an old call without a session, so that the runtime's stream has no gaps. */
export type EventExpired = Record<string, never>;

export interface EventPage {
  /** In ascending order. */
  events: Envelope[];
  /** Whether more lie in the direction that was read. */
  has_more: boolean;
}

export interface EventsParams {
  /** Null names the runtime's stream, which only operators may read. */
  session_id: string | null;
  after_seq?: number | null;
  /** Given alone, the page is the one that ends just before it. */
  before_seq?: number | null;
  /** A page also ends at 1,000 events, or when it would not fit in a frame. */
  limit?: number;
  /** False leaves out `message.delta`, whose text `message.completed` repeats. */
  deltas?: boolean;
}

export interface EvolvedToolEntry {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  /** Whether it may change anything, in the workspace or over the network. */
  mutates: boolean;
  network: boolean;
  version: number;
  digest: string;
  draft: boolean;
}

export interface EvolvedToolPage {
  tools: EvolvedToolEntry[];
  next_cursor: string | null;
  /** Grows with every promotion and rollback. */
  generation: number;
}

export interface EvolvedToolsParams {
  /** Includes that session's drafts. */
  session_id?: string | null;
  cursor?: string | null;
}

export interface ExportPiece {
  /** Join the pieces to get the whole. JSON Lines has one event a line, each with its whole payload. */
  text: string;
  next_cursor: string | null;
}

export interface ExportSessionParams {
  session_id: string;
  cursor?: string | null;
  /** `markdown` has the conversation only: requests, replies and a line for each call. */
  format?: "jsonl" | "markdown";
}

/** An operator asked an agent to revise this version, in this task. */
export interface ExtensionChangesRequested {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  by: string;
  note: string;
  comments: LineCommentOutput[];
  session_id: string;
  task_id: string;
}

/** The examiner was asked for cases. It wrote none if it abstained or could not be reached. */
export interface ExtensionExamined {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  model: string;
  cases: number;
  usage: Usage;
  error: string | null;
}

/** The live version crashed or fails a held-out case, and stays live. */
export interface ExtensionFlagged {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  reason: string;
  recorded_call: string | null;
}

/** This version is live. */
export interface ExtensionPromoted {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  previous: string | null;
  by: string | null;
  automatic: boolean;
  /** The operator's note, or the policy's grounds. */
  reason: string;
}

/** A version was handed in, and the gate is about to run. */
export interface ExtensionProposed {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  author: Author;
  reason: string;
}

/** An operator turned this version down. */
export interface ExtensionRejected {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  by: string;
  reason: string;
  /** They did so by refusing the grant that it asked for. */
  grant: boolean;
}

/** This version is no longer live. If `live` is null, the component is withdrawn. */
export interface ExtensionRolledBack {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  live: string | null;
  live_version: number | null;
  by: string | null;
  automatic: boolean;
  reason: string;
  recorded_call: string | null;
  /** The live components that use it. */
  affected: Dependent[];
}

/** Second authors were asked for their own implementations. `authors` counts those that replied. */
export interface ExtensionSeconded {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  model: string;
  authors: number;
  usage: Usage;
  error: string | null;
}

/** An operator changed something about a component, other than which version is live. */
export interface ExtensionUpdated {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  change: "cases_added" | "case_restored" | "case_retired" | "case_upheld" | "granted" | "locked" | "reopened" | "unlocked" | "tries_reset" | "unflagged";
  by: string;
  version: number | null;
  /** With `version`, if the change was to one version. */
  digest: string | null;
  /** The first characters of the case's id, if it was to one case. */
  case: string | null;
  reason: string;
}

/** The gate gave a verdict. The checks carry no cases. */
export interface ExtensionVerified {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  verdict: "passed" | "failed" | "disputed" | "needs_grant";
  /** Null in the events of release 0.1.0. */
  evidence: "author_only" | "independent" | null;
  checks: Check[];
  base: string | null;
}

/** A model read the latest messages for facts to keep. The facts are in the memory, not the log. */
export interface FactsExtracted {
  agent: string;
  facts: number;
  usage: Usage;
  /** Why nothing was kept, if that was not the model's choice. */
  problem: string | null;
}

export interface FileChunk {
  /** In base64. */
  data: string;
  /** Of the whole file. */
  size_bytes: number;
  media_type: string;
  /** Null after the last chunk. */
  next_offset: number | null;
}

export interface FileEntry {
  /** Relative to the workspace. */
  path: string;
  kind: "file" | "directory" | "symlink" | "other";
  size_bytes: number;
  modified_at: string;
}

export interface FileParams {
  session_id: string;
  path: string;
}

export interface FileText {
  /** Null if the file is not text. Line endings are `\n`, whatever they are in the file. */
  text: string | null;
  /** What it was read as, such as `utf-8` or `cp932`. Null if the file is not text. */
  encoding: string | null;
  /** Whether `text` is only the beginning. `workspace.download` gives the whole. */
  truncated: boolean;
  size_bytes: number;
  /** Guessed from the name. */
  media_type: string;
}

export interface FileTree {
  /** Shallowest first; in each folder, folders first and then by name. */
  entries: FileEntry[];
  next_offset: number | null;
}

export interface FinishMcpLoginParams {
  /** The whole address that the browser came back to. */
  callback_url: string;
}

/** What came of the last save of one folder in `components/`. */
export interface FolderStatus {
  path: string;
  state: "live" | "waiting" | "failed" | "unchecked";
  detail: string;
  /** The hash of what was last given a verdict. The same content is not checked twice. */
  content: string | null;
}

/** The last event that a fork shares with the session that it came from. */
export interface ForkPoint {
  session_id: string;
  seq_no: number;
}

export interface ForkSessionParams {
  session_id: string;
  /** The last event to keep. By default, all of them. */
  seq_no?: number | null;
  name?: string | null;
  /** Copy the session's own workspace, as it was at that event. An operator's folder is shared instead. */
  copy_files?: boolean;
}

export interface FoundSkill {
  name: string;
  description: string;
  /** What to give `skill.install`, with the name. */
  source: string;
}

export interface FoundSkills {
  /** Up to ten, best first. */
  skills: FoundSkill[];
  /** The sources that could not be read. */
  problems: Problem[];
}

export interface GetMemoryParams {
  tenant?: string | null;
  /** Only an operator may name another user, or another tenant. */
  user?: string | null;
  agent?: string | null;
  /** The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none. */
  source?: string | null;
  /** A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project. */
  project?: string | null;
  /** An earlier revision. By default, the latest. */
  revision?: number | null;
}

export interface GetSkillParams {
  /** Include this session's drafts and its workspace's skills. */
  session_id?: string | null;
  /** Include the skills of this folder on the gateway's machine. For operators. */
  workspace?: string | null;
  name: string;
}

export interface GetTaskParams {
  task_id: string;
  /** Describe it as this session has it. A fork has the tasks that came before it. */
  session_id?: string | null;
}

/** What a version asks for beyond the plain sandbox. */
export interface GrantsInput {
  /** All of it, unseen by the broker. */
  network?: boolean;
  /** Reached through the broker, such as `api.example.com`, `*.example.com` or `127.0.0.1:8080`. */
  hosts?: string[];
  /** It may send its hosts more than GET, HEAD and OPTIONS. */
  writes?: boolean;
  /** Names of secrets, each given as an environment variable. With `hosts`, its value is a stand-in. */
  secrets?: string[];
  /** Python requirements, such as `pandas>=2`. */
  packages?: string[];
}

/** What a version asks for beyond the plain sandbox. */
export interface GrantsOutput {
  /** All of it, unseen by the broker. */
  network: boolean;
  /** Reached through the broker, such as `api.example.com`, `*.example.com` or `127.0.0.1:8080`. */
  hosts: string[];
  /** It may send its hosts more than GET, HEAD and OPTIONS. */
  writes: boolean;
  /** Names of secrets, each given as an environment variable. With `hosts`, its value is a stand-in. */
  secrets: string[];
  /** Python requirements, such as `pandas>=2`. */
  packages: string[];
}

export interface Hello {
  protocol_version: number;
  /** The server's release. */
  version: string;
  /** The level of confinement in force: `bubblewrap`, `landlock` or `process`. */
  sandbox: string;
  methods: string[];
  user: string;
  role: "operator" | "user";
}

/** One move of a component's live version. */
export interface HistoryEntry {
  /** Numbers the moves of all components together. */
  generation: number;
  action: "promoted" | "rolled_back";
  version: number;
  /** The version that went live, or the one that stopped being live. */
  digest: string;
  live: string | null;
  live_version: number | null;
  /** Null if the runtime did it. */
  by: string | null;
  automatic: boolean;
  reason: string;
  /** The call that caused an automatic rollback, for `extension.calls`. */
  recorded_call: string | null;
  at: string;
}

/** A conversation that was held elsewhere, and goes on here. */
export interface HistoryImported {
  messages: Message[];
}

/** One thing that happened to a component. */
export interface HistoryItem {
  /** Of its event in the runtime's stream. */
  seq_no: number;
  at: string;
  /** `proposed`, `checked`, `examined`, `seconded`, `grant_refused`, `rejected`, `promoted`, `rolled_back`, `changes_requested`, `flagged`, or the `change` of an `extension.updated`. */
  action: string;
  version: number | null;
  digest: string | null;
  /** Null if the runtime did it. */
  by: string | null;
  detail: string;
}

/** Something that happened outside the conversation, which the model reads at its next step. */
export interface HistoryNoted {
  text: string;
}

export interface HistoryPage {
  items: HistoryItem[];
  next_cursor: string | null;
}

export interface HostsParams {
  /** Such as `pypi.org`, `*.npmjs.org` or `127.0.0.1:8080`. */
  hosts: string[];
  /** For this session alone. Without it, for all of a person's. */
  session_id?: string | null;
  /** That person, if it is not you; operators only. */
  user?: string | null;
}

/** A picture, with `data` in base64. */
export interface ImageInput {
  media_type: string;
  /** The bytes, in base64. */
  data: string;
  type?: "image";
}

/** A picture, with `data` in base64. */
export interface ImageOutput {
  media_type: string;
  /** The bytes, in base64. */
  data: string;
  type: "image";
}

export interface Inbox {
  entries: InboxEntry[];
}

/** Something that waits for an operator. */
export interface InboxEntry {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  /** `attention` is a live version that is flagged or hidden. */
  needs: "promotion" | "settlement" | "grant" | "retirement" | "attention";
  /** Null for `attention`. */
  evidence: "author_only" | "independent" | null;
  /** As in its review. It is ready to promote only if there are none. */
  cautions: string[];
  description: string;
  reason: string;
  author: Author;
  live_version: number | null;
  stale: boolean;
  at: string;
}

export interface InstallSkillsParams {
  /** A git URL, or the absolute path of a folder on the gateway's machine. */
  source: string;
  /** The skills to take. By default, all that are there. */
  names?: string[];
  replace?: boolean;
}

export interface InstalledSkills {
  installed: string[];
  /** What was passed over. */
  problems: Problem[];
  /** What the person should know, such as that a skill now hides a built-in one. */
  notices: string[];
}

export type JsonValue = unknown;

/** A reviewer's comment on one line of a version. */
export interface LineCommentInput {
  path: string;
  line: number;
  text: string;
  /** For a line that the version removed: the earlier version that has it. */
  digest?: string | null;
}

/** A reviewer's comment on one line of a version. */
export interface LineCommentOutput {
  path: string;
  line: number;
  text: string;
  /** For a line that the version removed: the earlier version that has it. */
  digest: string | null;
}

export interface ListApprovalsParams {
  session_id?: string | null;
}

export interface ListCapabilitiesParams {
  kind?: "tool" | "skill" | "agent" | "environment" | null;
  /** Include this session's drafts and its workspace's skills. */
  session_id?: string | null;
  cursor?: string | null;
  /** Without one, a page is all that fits in a frame. */
  limit?: number | null;
}

export interface ListHostsParams {
  session_id?: string | null;
}

export interface ListMcpServersParams {
  /** Answer only once each server has connected or failed. */
  wait?: boolean;
}

export interface ListMemoriesParams {
  tenant?: string | null;
  /** Only an operator may name another user, or another tenant. */
  user?: string | null;
  agent?: string | null;
  /** The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none. */
  source?: string | null;
  /** A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project. */
  project?: string | null;
  cursor?: string | null;
}

export interface ListRunsParams {
  schedule_id: string;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  limit?: number;
}

export interface ListSchedulesParams {
  /** Only those whose last run or delivery failed, or whose run waits for a person. */
  needing_attention?: boolean;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  limit?: number;
}

export interface ListSessionsParams {
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  limit?: number;
  source?: string | null;
  /** True lists only those that you have pinned. */
  pinned?: boolean;
}

export interface ListSkillsParams {
  /** Include this session's drafts and its workspace's skills. */
  session_id?: string | null;
  /** Include the skills of this folder on the gateway's machine. For operators. */
  workspace?: string | null;
  cursor?: string | null;
}

export interface ListSuggestionsParams {
  /** Also those that were accepted or dismissed. */
  decided?: boolean;
}

export interface ListTasksParams {
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  limit?: number;
  session_id?: string | null;
  /** False lists the queued and running ones, and true the rest. By default, all. */
  finished?: boolean | null;
}

/** One line of a catalogue. */
export interface Listing {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  description: string;
  /** Where it comes from, such as `builtin`, `evolved` or `mcp:<server>`. */
  source: string;
  version: number | null;
  digest: string | null;
}

export interface LiveVersion {
  live: string | null;
  live_version: number | null;
}

export interface LockParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  locked?: boolean;
}

export interface MapToolParams {
  name: string;
  session_id?: string | null;
  /** The arguments of each call. */
  calls: Record<string, unknown>[];
  /** A new id of your choosing, by which to follow the batch's events or to stop it. */
  call_id?: string | null;
}

export interface McpEntry {
  /** As it is written in `mcp.json`, with `[redacted]` for each secret. */
  entry: Record<string, unknown>;
}

export interface McpEntryParams {
  name: string;
  /** As in `mcp.json`. A value that `mcp.get` gave with `[redacted]` in it stands for the saved one. */
  entry: Record<string, unknown>;
}

export interface McpLogin {
  /** The page at which the person signs in. */
  url: string;
  /** The `state` in the query of the address that their browser comes back to. */
  state: string;
}

export interface McpLoginParams {
  name: string;
  /** Where the browser comes back to, under `/oauth/`: the client's own HTTPS or loopback origin. */
  origin: string;
}

export interface McpServerParams {
  name: string;
}

export interface McpServers {
  servers: ServerStatus[];
  /** Why `mcp.json` cannot be read. The servers are then those of its last good version. */
  problem: string | null;
  path: string | null;
}

export interface MemoryChange {
  revision: number;
  action: "remembered" | "extracted" | "edited" | "undone";
  /** The agent, or the person who edited. */
  author: string;
  created_at: string;
}

export interface MemoryHistory {
  /** The latest hundred, newest first. */
  revisions: MemoryChange[];
}

export interface MemoryPage {
  scope: MemoryScope;
  /** Markdown. A line that ends `(until 2027-01-31)` is left out of prompts after that day. */
  content: string;
  revision: number;
  can_undo: boolean;
}

/** One memory. Two scopes that differ in any field share nothing. */
export interface MemoryScope {
  tenant: string;
  user: string;
  agent: string;
  source: string;
  project: string;
}

export interface MemoryScopeParams {
  tenant?: string | null;
  /** Only an operator may name another user, or another tenant. */
  user?: string | null;
  agent?: string | null;
  /** The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none. */
  source?: string | null;
  /** A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project. */
  project?: string | null;
}

export interface MemoryScopes {
  scopes: MemoryScope[];
  next_cursor: string | null;
}

/** One turn. A `tool` message holds the results of the assistant message before it. */
export interface Message {
  role: "user" | "assistant" | "tool";
  parts: (Text | Thinking | ImageOutput | ToolCall | ToolResult | Opaque)[];
  /** The `provider:model` that wrote it. */
  issuer?: string | null;
  /** The tools that its text announces, for an API that can add one in the middle of a conversation. */
  added_tools?: ToolSchema[];
}

/** A whole reply, which stands in for its deltas. */
export interface MessageCompleted {
  message_id: string;
  message: Message;
  stop: Stop;
  usage: Usage;
  detail: string | null;
}

/** More of a reply. */
export interface MessageDelta {
  message_id: string;
  part: "text" | "thinking";
  text: string;
}

/** An attempt failed or was stopped. Drop its deltas, and keep its `text` if it has one. */
export interface MessageDiscarded {
  message_id: string;
  reason: string;
  retry_in_s: number | null;
  /** What the provider's error was, if there was one. */
  kind: "transient" | "auth" | "quota" | "overflow" | "replay" | "image" | "invalid" | "unconfigured" | null;
  /** What had been written when the task was stopped. It stays in the conversation. */
  text: string;
  /** What the attempt cost, if anything. It is estimated where the provider did not say. */
  usage?: Usage | null;
}

/** A reply cannot stand as the answer. The model is told why, and replies again. */
export interface MessageRejected {
  message_id: string;
  reason: string;
  /** It misses the agent's `output_schema`, is empty, or holds a tool call as text. */
  kind: "schema" | "empty" | "call";
}

/** One attempt at a reply. It ends in `message.completed` or `message.discarded`. */
export interface MessageStarted {
  message_id: string;
  model: string;
  /** The last event that the model was shown. */
  read_seq: number;
}

/** The session's mode is now this. */
export interface ModeChanged {
  mode: "plan" | "ask" | "auto";
}

export interface ModeParams {
  session_id: string;
  mode: "plan" | "ask" | "auto";
}

export interface ModelSaveParams {
  model: string;
  /** By default the present key, which is sent only to its own address. */
  key?: string | null;
  /** By default the present address. Empty is the one in the provider's variable, or else its own. */
  base_url?: string | null;
  /** `conflict` if the default model or this provider's address has changed since this version. */
  expected_version?: number | null;
}

export interface ModelSaved {
  /** Unless it is `ok`, nothing was saved. */
  probe: Probe;
  /** Variables that are used in place of what was saved. `AGENTEVOLVER_MODEL` also stands for a flag. */
  overridden: string[];
}

export interface ModelTestParams {
  /** By default, the default model. */
  model?: string | null;
  /** A key to try in place of the saved one. It is not saved. */
  key?: string | null;
  /** An address to try in place of the present one. The saved key is not sent to another address. Empty is the one in the provider's variable, or else its own. */
  base_url?: string | null;
}

export interface NewToken {
  name: string;
  role: "operator" | "user";
  /** Shown this once. Only its hash is stored. */
  token: string;
}

export interface OfferedWorkspace {
  name: string;
  description: string;
}

export interface OfferedWorkspaces {
  workspaces: OfferedWorkspace[];
}

/** A block that only its issuer understands, such as redacted thinking. */
export interface Opaque {
  type: "opaque";
  block: Record<string, unknown>;
}

export interface OpenEventsParams {
  session_id: string;
  before_seq: number;
}

/** A command's parameters. An unknown one is an error, so that a typing slip is never ignored. */
export type Params = Record<string, never>;

export interface PauseScheduleParams {
  schedule_id: string;
  /** False resumes it. */
  paused?: boolean;
}

export interface PayloadChunk {
  /** A piece of the payload's JSON. Join the pieces, then parse. */
  text: string;
  /** Null after the last piece. */
  next_offset: number | null;
}

export interface PayloadParams {
  /** Null names the runtime's stream, which only operators may read. */
  session_id: string | null;
  seq_no: number;
  offset?: number;
}

/** What some work took before a component and with it. `learning` measures it. */
export interface Payoff {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** The tasks that did its work without it: at most the latest 100 of each suggestion. */
  before: Effort;
  /** The completed tasks that used it, each counted whole. */
  with_it: Effort;
  /** How many of those asked no model, as a schedule's call does. */
  without_model: number;
  /** The tasks that wrote its versions, and all checking of them. */
  writing: Effort;
  /** The mean of `before` for each task with it, less `with_it` and `writing`. Null with no `before`. */
  saved: Effort | null;
}

export interface People {
  /** The last active first. */
  people: Person[];
}

export interface Person {
  name: string;
  role: "operator" | "user";
  /** False for someone who writes from a chat app, or whose token was revoked. */
  has_token: boolean;
  /** Open on this gateway now. */
  connections: number;
  /** When they last used a session that still exists. What their schedules do is left out. */
  last_active_at: string | null;
  /** Since midnight UTC, as the cap counts it. */
  spent_today_usd: number;
  daily_cap_usd: number | null;
  last_30_days: Usage;
}

export interface PinSessionParams {
  session_id: string;
  pinned?: boolean;
}

export interface PluginHistoryParams {
  before_version?: number;
  limit?: number;
  name: string;
}

export interface PluginList {
  plugins: PluginStatus[];
}

export interface PluginParams {
  name: string;
}

export interface PluginRollbackParams {
  version: number;
  /** `conflict` if any of the settings has changed since this version. */
  expected_version?: number | null;
  name: string;
}

/** One installed plugin. */
export interface PluginStatus {
  name: string;
  package: string;
  version: string;
  state: "on" | "off" | "failed";
  description: string;
  /** What is in use, such as `Tool weather`. */
  provides: string[];
  /** Why it did not load, or what could not be removed. */
  error: string | null;
}

export interface Preview {
  /** In ISO 8601, with the time zone's offset. */
  times: string[];
  when: string;
}

export interface PreviewParams {
  cron: string;
  timezone?: string;
  /** In ISO 8601. Default: now. */
  after?: string | null;
  count?: number;
}

/** The outcome of asking a model for a word. */
export interface Probe {
  model: string;
  ok: boolean;
  message: string;
  kind: "transient" | "auth" | "quota" | "overflow" | "replay" | "image" | "invalid" | "unconfigured" | null;
  latency_s: number;
  /** Whether the cost of its replies is known. */
  priced: boolean;
  usage: Usage;
}

/** Something that looks like a skill and cannot be used. */
export interface Problem {
  path: string;
  reason: string;
}

export interface PromoteParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  /** If it waits for a grant, give that first, as `extension.grant` does. */
  grant?: boolean;
  /** Give false to be refused a version that was rolled back, with who did so and why, and ask your user. */
  bring_back?: boolean;
  /** Promote it although it changes the answers to calls that were recorded since it was checked. */
  accept_changes?: boolean;
  /** For the history. */
  note?: string;
}

/** The last time that a version went live. */
export interface Promotion {
  at: string;
  by: string | null;
  note: string;
  /** The digest that was live until then. `extension.diff` against it is the change that was made. */
  replaced: string | null;
  replaced_version: number | null;
}

/** The system prompt and the tools of every request from here on. A summary ends its use. */
export interface PromptFixed {
  agent: string;
  model: string;
  /** The system prompt. The first is the agent's own, even if that is empty. */
  paragraphs: string[];
  tools: ToolSchema[];
}

/** A briefing or a tool has changed since `prompt.fixed`. The model is told in a message. */
export interface PromptUpdated {
  /** What the model reads. */
  text: string;
  /** Those that hold from now on, in addition. */
  paragraphs: string[];
  /** Those that no longer hold. */
  withdrawn: string[];
  /** Those that are new or have changed. */
  tools: ToolSchema[];
  removed_tools: string[];
}

/** What an author is told. */
export interface ProposalReport {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  verification_id: number;
  verdict: "passed" | "failed" | "disputed" | "needs_grant";
  /** `independent` if something that its author did not write has tested it, such as a held-out case. */
  evidence: "author_only" | "independent";
  checks: Check[];
  /** The digest that was live. */
  base: string | null;
  contract: Contract | null;
  sandbox: string;
  /** The versions that its requirements resolved to. */
  packages: string[];
  author: Author;
  reason: string;
  /** The ids of inherited cases that the author asks an operator to retire. */
  retire: string[];
  /** Live components that seem to do the same job. */
  similar: string[];
  /** The digest of each component below it that it was checked with, by `kind/name`. */
  used: Record<string, string>;
  /** The digests of the live versions above it whose cases it met. */
  dependents: string[];
  created_at: string;
  /** The digest that is live now. It is this one if the policy promoted it. */
  live: string | null;
  /** Whether the author's session can use it now. */
  draft: boolean;
  /** The approval that was raised for its grants, or for a draft over an operator's own version. */
  approval_id: string | null;
  /** Advice, such as which component to revise instead, or why this version was rejected before. */
  notes: string[];
}

export interface ProposeParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** Path to text. A tool's entry is `tool.py`. */
  files?: Record<string, string> | null;
  /** The author's session, where a version that passes becomes a draft. */
  session_id?: string | null;
  /** In place of `files`: a file or folder in that session's workspace. */
  path?: string | null;
  cases?: Record<string, unknown>[];
  description?: string | null;
  mutates?: boolean | null;
  /** Asked for besides those that the files declare. */
  grants?: GrantsInput | null;
  reason?: string;
  /** Inherited cases, by id, that the author asks an operator to retire. */
  retire?: string[];
  /** The digest that was edited. `conflict` if it is no longer live. */
  base?: string | null;
  /** A model wrote it. It is then examined, costs a try, and is never an operator's own. */
  as_agent?: boolean;
  /** Ask the examiner for cases although an operator wrote it. */
  examine?: boolean;
}

/** One line of the list of providers. Making it contacts nobody. */
export interface ProviderInfo {
  name: string;
  description: string;
  api: "anthropic" | "chat" | "responses";
  /** The variable or saved secret that holds its key, if it needs one. */
  key_variable: string | null;
  /** False if it can work without that key. */
  key_required: boolean;
  base_url_variable: string | null;
  /** Where its requests go, without any password. Only operators are told. */
  address: string | null;
  default_model: string | null;
  configured: boolean;
}

export interface ProviderList {
  /** The default model. */
  model: string;
  /** Whether its provider has what it needs. */
  configured: boolean;
  providers: ProviderInfo[];
}

/** The effects and grants of a version, summed with those of all that it uses. */
export interface Reach {
  uses: UsedTool[];
  mutates: boolean;
  grants: GrantsOutput;
}

/** A real call, kept for replay or repair. */
export interface RecordedCall {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  recorded_call: string;
  session_id: string | null;
  call_id: string | null;
  outcome: "answered" | "refused" | "rejected" | "blocked" | "crashed";
  arguments: Record<string, unknown>;
  files: string[];
  /** Those that it named, and that were too large to keep or could not be read. */
  omitted_files: string[];
  /** What it asked of its hosts, a line each. */
  requests: string[];
  /** The answer, or what went wrong. */
  result: string;
  /** It caused a rollback, so every later version must survive it. */
  kept: boolean;
  at: string;
}

export interface RecordedCalls {
  calls: RecordedCall[];
}

export interface RecordedCallsParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** Only this one. */
  recorded_call?: string | null;
}

export interface RejectParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  reason: string;
}

export interface RemoveSkillParams {
  name: string;
}

export interface RenameSessionParams {
  session_id: string;
  name: string;
}

export interface RepairParams {
  /** Where the call was made. Null for a call without a session. */
  session_id?: string | null;
  call_id: string;
  model?: string | null;
}

export interface RepairTask {
  session_id: string;
  task_id: string;
}

export interface RespondParams {
  approval_id: string;
  /** `allow_session` allows that tool, or the request's `scope`, for the rest of this session. `allow_prefix` allows only the commands that begin with the request's `prefix`. `allow_always` allows the request's `host` in every session of this one's owner. */
  decision: "allow_once" | "allow_prefix" | "allow_session" | "allow_always" | "reject";
  /** Passed to the model. For a question, this is the answer. */
  comment?: string | null;
}

/** What a command answers. Later releases may add fields. */
export type Result = Record<string, never>;

export interface RetireParams {
  /** A server is taking its place, so connected clients are no reason to stay: they will reconnect. */
  handover?: boolean;
}

export interface Retired {
  retired: boolean;
}

export interface ReviseParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  note?: string;
  comments?: LineCommentInput[];
  model?: string | null;
}

export interface RollbackParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** A digest lower on the stack. Default: the one below the live version. */
  to?: string | null;
  /** `conflict` if this is not the live digest. */
  expected_live?: string | null;
  reason?: string;
}

export interface RolledBack {
  live: string | null;
  live_version: number | null;
  /** All that use the component. None of them was asked or checked. */
  affected: Dependent[];
}

export interface RunInfo {
  run_id: string;
  cause: "time" | "webhook" | "manual";
  due_at: string;
  /** More than 1 where one `missed` entry stands for a long downtime, from `due_at` on. */
  due_count: number;
  status: "running" | "completed" | "failed" | "missed" | "skipped";
  /** Whether it has put a request to a person, who has not answered. */
  waiting: boolean;
  session_id: string | null;
  task_id: string | null;
  /** Null while a webhook's run waits for those before it. */
  started_at: string | null;
  finished_at: string | null;
  /** The start of its answer or its error, or why it did not run. */
  result: string;
  usage: Usage;
  delivery: DeliveryState | null;
  repair_session_id: string | null;
}

export interface RunPage {
  runs: RunInfo[];
  next_cursor: string | null;
}

export interface RunScheduleParams {
  schedule_id: string;
  /** For a webhook's schedule, what a sender would have posted. */
  body?: string | null;
}

export interface SaveMcpServerParams {
  name: string;
  /** As in `mcp.json`. A value that `mcp.get` gave with `[redacted]` in it stands for the saved one. */
  entry: Record<string, unknown>;
  /** The entry as `mcp.get` gave it, or null for a new server. `conflict` if the file says otherwise. */
  replaces?: Record<string, unknown> | null;
}

export interface SavedSchedule {
  /** Five fields, such as `0 8 * * MON-FRI`. Give one of `cron`, `every_s`, `at` and `webhook`. */
  cron: string | null;
  /** Of `cron`, and of an `at` that has no offset. An IANA name, such as `Europe/Berlin`. */
  timezone: string;
  /** At least 60 for a user. */
  every_s: number | null;
  /** One time, in ISO 8601. */
  at: string | null;
  /** It runs at each `POST /hooks/<schedule_id>`. */
  webhook: boolean;
  /** A request for an agent. Give this or `tool`. */
  content: string | null;
  agent: string | null;
  /** For the agent, or for a repair. */
  model: string | null;
  /** It is called with `arguments`, and no model is asked. */
  tool: string | null;
  arguments: Record<string, unknown>;
  /** The tool's argument that gets a webhook's body. Default: `body`, if it has one. */
  body_argument: string | null;
  /** With `file`, the argument is the path of a file that holds the body. */
  body_as: "text" | "json" | "file";
  /** If the tool crashes, start a task that proposes a fix. */
  repair: boolean;
  /** An existing folder; operators only. By default it has a folder of its own, which lasts between runs. */
  workspace: string | null;
  /** One of those that `workspace.list` offers. */
  workspace_name: string | null;
  /** Work in this session's folder. */
  session_id: string | null;
  mode: "plan" | "ask" | "auto" | null;
  /** For each run. */
  budget: TaskBudgetOutput | null;
  /** Hosts that a run reaches without asking. */
  allow_hosts: string[];
  delivery: DeliveryOutput | null;
  schedule_id: string;
  name: string;
  owner: string;
  created_at: string;
  /** Its timing, in words. */
  when: string;
  paused: boolean;
  paused_reason: string | null;
  next_at: string | null;
  /** Where its webhook is, on the HTTP port. */
  hook_path: string | null;
  /** How many runs in a row have failed. */
  failures: number;
  /** Why the last delivery was given up, if it was. */
  delivery_error: string | null;
  /** Of all its runs, pruned ones included. */
  usage: Usage;
  /** The one that is going, or else the last that ran. */
  last_run: RunInfo | null;
  /** What its webhook's sender signs with. It is shown only when the server has just made it. */
  secret: string | null;
  /** What signs its deliveries to a `url`. It is shown likewise. */
  delivery_secret: string | null;
}

export interface SavingsOverview {
  /** Those whose work was also done without them, the most used first. */
  components: Payoff[];
  /** The accepted suggestions that led to none of them. */
  other_learning: Effort;
  /** By them all, less `other_learning`. No task counts twice. */
  saved: Effort;
  offers: ScheduleOffer[];
}

export interface SavingsParams {
  /** In which to look for regular times. An IANA name, such as `Europe/Berlin`. */
  timezone?: string;
}

export interface ScheduleInfo {
  /** Five fields, such as `0 8 * * MON-FRI`. Give one of `cron`, `every_s`, `at` and `webhook`. */
  cron: string | null;
  /** Of `cron`, and of an `at` that has no offset. An IANA name, such as `Europe/Berlin`. */
  timezone: string;
  /** At least 60 for a user. */
  every_s: number | null;
  /** One time, in ISO 8601. */
  at: string | null;
  /** It runs at each `POST /hooks/<schedule_id>`. */
  webhook: boolean;
  /** A request for an agent. Give this or `tool`. */
  content: string | null;
  agent: string | null;
  /** For the agent, or for a repair. */
  model: string | null;
  /** It is called with `arguments`, and no model is asked. */
  tool: string | null;
  arguments: Record<string, unknown>;
  /** The tool's argument that gets a webhook's body. Default: `body`, if it has one. */
  body_argument: string | null;
  /** With `file`, the argument is the path of a file that holds the body. */
  body_as: "text" | "json" | "file";
  /** If the tool crashes, start a task that proposes a fix. */
  repair: boolean;
  /** An existing folder; operators only. By default it has a folder of its own, which lasts between runs. */
  workspace: string | null;
  /** One of those that `workspace.list` offers. */
  workspace_name: string | null;
  /** Work in this session's folder. */
  session_id: string | null;
  mode: "plan" | "ask" | "auto" | null;
  /** For each run. */
  budget: TaskBudgetOutput | null;
  /** Hosts that a run reaches without asking. */
  allow_hosts: string[];
  delivery: DeliveryOutput | null;
  schedule_id: string;
  name: string;
  owner: string;
  created_at: string;
  /** Its timing, in words. */
  when: string;
  paused: boolean;
  paused_reason: string | null;
  next_at: string | null;
  /** Where its webhook is, on the HTTP port. */
  hook_path: string | null;
  /** How many runs in a row have failed. */
  failures: number;
  /** Why the last delivery was given up, if it was. */
  delivery_error: string | null;
  /** Of all its runs, pruned ones included. */
  usage: Usage;
  /** The one that is going, or else the last that ran. */
  last_run: RunInfo | null;
}

/** A live tool whose work you have asked for at regular times, and have not scheduled. */
export interface ScheduleOffer {
  tool: string;
  cron: string;
  timezone: string;
  /** The same in words. */
  when: string;
  tasks: number;
  /** Those of your latest call. Null if there is none, or if they are long or hold a secret. */
  arguments: Record<string, unknown> | null;
}

export interface SchedulePage {
  schedules: ScheduleInfo[];
  next_cursor: string | null;
}

export interface ScheduleParams {
  schedule_id: string;
}

export interface SearchDocumentsParams {
  query: string;
}

export interface SearchSessionsParams {
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  limit?: number;
  /** Words, or parts of words, whatever their case or accents. One message or script must hold them all. */
  query: string;
}

export interface SearchSkillsParams {
  query?: string;
}

export interface SecretEntry {
  name: string;
  /** A variable of the same name is used instead. */
  overridden: boolean;
  /** For a provider's key that was saved with an address: the only one that it is sent to. */
  address: string | null;
}

export interface SecretList {
  secrets: SecretEntry[];
}

export interface SecretParams {
  name: string;
}

export interface SecretSetParams {
  name: string;
  value: string;
  /** If false, a name that is already saved is refused with `conflict`, so that you can ask first. */
  replace?: boolean;
}

/** How one server is doing. It holds no secret. */
export interface ServerStatus {
  name: string;
  /** Null if its entry is disabled or cannot be read. */
  transport: "stdio" | "http" | "sse" | null;
  state: "connecting" | "connected" | "failed" | "disabled";
  /** Whether it asks for `mcp.login`, or has had it. Null if neither. */
  login: "needed" | "done" | null;
  error: string | null;
  /** By the names that models see. */
  tools: string[];
  /** The agents that may use it. Null is all. */
  agents: string[] | null;
  /** Keys that were ignored, and tools that were left out. */
  warnings: string[];
}

/** Event 1 of every session. */
export interface SessionCreated {
  name: string;
  workspace: string;
  owner: string;
  forked_from: ForkPoint | null;
}

export interface SessionInfo {
  session_id: string;
  name: string;
  owner: string;
  source: string;
  workspace: string;
  /** Whether the folder was made for this session, and so is deleted with it. */
  owns_workspace: boolean;
  mode: "plan" | "ask" | "auto";
  /** `waiting` is a running task that has asked a person something. */
  status: "idle" | "queued" | "running" | "waiting";
  /** The task that is running, or is next. */
  task_id: string | null;
  last_seq: number;
  /** Of all its tasks, the running one included. */
  usage: Usage;
  created_at: string;
  updated_at: string;
}

export interface SessionMatch {
  session: SessionInfo;
  /** The latest event that matched, or 1 for the name. */
  seq_no: number;
  excerpt: string;
}

export interface SessionMatches {
  matches: SessionMatch[];
  next_cursor: string | null;
}

export interface SessionPage {
  sessions: SessionInfo[];
  next_cursor: string | null;
}

export interface SessionParams {
  session_id: string;
}

/** Someone gave the session a new name. */
export interface SessionRenamed {
  name: string;
}

export interface SetMemoryParams {
  tenant?: string | null;
  /** Only an operator may name another user, or another tenant. */
  user?: string | null;
  agent?: string | null;
  /** The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none. */
  source?: string | null;
  /** A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project. */
  project?: string | null;
  /** `conflict` if the page is no longer at this revision. */
  expected_revision?: number | null;
  content: string;
}

/** One value in force, and where it came from. */
export interface Setting {
  key: string;
  value: JsonValue;
  source: "flag" | "environment" | ".env" | "config.toml" | "default";
  description: string;
  /** What the value may be. */
  json_schema: Record<string, unknown>;
  secret: boolean;
  /** It was edited, and the edit applies at the next start. */
  restart_required: boolean;
  /** With `restart_required`, the value from then on. */
  pending_value: JsonValue;
  /** Where that comes from. */
  pending_source: "flag" | "environment" | ".env" | "config.toml" | "default" | null;
}

export interface ShellParams {
  session_id: string;
  command: string;
}

export interface SkillDetail {
  name: string;
  description: string;
  /** `home`, `builtin`, `evolved` or `workspace`. */
  source: string;
  version: number | null;
  digest: string | null;
  /** Where its `SKILL.md` departs from the format. */
  warnings: string[];
  /** Its instructions, up to 100,000 characters. */
  body: string;
  files: string[];
}

export interface SkillPage {
  skills: SkillSummary[];
  /** The folders that cannot be used, on the first page. */
  problems: Problem[];
  next_cursor: string | null;
}

export interface SkillSummary {
  name: string;
  description: string;
  /** `home`, `builtin`, `evolved` or `workspace`. */
  source: string;
  version: number | null;
  digest: string | null;
  /** Where its `SKILL.md` departs from the format. */
  warnings: string[];
}

/** What the examiner or a second author makes of an input. */
export interface SourceAnswer {
  source: string;
  answer: string;
  /** With the version that was checked. */
  agrees: boolean;
}

export interface SourceParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  /** Default: the live version. */
  digest?: string | null;
}

/** The sums of some charges. */
export interface Spent {
  requests: number;
  /** How many of the requests failed or were stopped. */
  unanswered: number;
  /** How many had their tokens estimated, because the provider did not say. */
  estimated: number;
  usage: Usage;
}

/** What a tour is about to do. It appears only on the runtime's stream of a tour. */
export interface Step {
  step: number;
  steps: number;
  title: string;
  text: string;
  /** The dashboard's page on which it happens. */
  path: string;
  /** The session in which it happens. */
  session_id: string | null;
  /** The version whose evidence it is about. */
  digest: string | null;
  /** How one would do it in a terminal. */
  command: string | null;
}

/** Why a reply ended. Only `TOOL_USE` allows its calls to run. */
export type Stop = "end" | "tool_use" | "pause" | "max_tokens" | "context_full" | "refusal";

export interface StopBatchParams {
  call_id: string;
}

export interface StreamParams {
  /** Null names the runtime's stream, which only operators may read. */
  session_id: string | null;
}

export interface SubmitParams {
  session_id: string;
  content: string;
  agent?: string | null;
  /** `provider:model`, for this task. */
  model?: string | null;
  /** The task's own key for `model`, where `models.task_addresses` allows it. It is never stored. */
  api_key?: string | null;
  /** Where to send `api_key`. By default the provider's own address. */
  base_url?: string | null;
  /** PNG, JPEG, GIF or WebP. */
  images?: ImageInput[];
  /** The model reads each after `content`. */
  attachments?: AttachedText[];
  /** If a task is running, hand it this message for its next step instead of queueing a new task. */
  steer?: boolean;
  /** Who spoke, where several people share the session. It is shown to the model, and grants nothing. */
  sender?: string | null;
  /** False if nobody will answer: approvals and questions then expire at once. */
  attended?: boolean;
}

export interface Submitted {
  /** The new task, or the one that was steered. */
  task_id: string;
}

export interface SubscribeParams {
  /** Null names the runtime's stream, which only operators may read. */
  session_id: string | null;
  /** The last event that you have. 0 starts from the beginning. */
  after_seq?: number;
}

export interface Subscribed {
  /** The stream's last event at this moment. */
  last_seq: number;
}

export interface Suggestion {
  suggestion_id: string;
  kind: "repeated_work" | "repeated_correction" | "crashing_tool" | "worked_around_tool" | "unused_component" | "near_copies";
  title: string;
  /** What was noticed, and what accepting it does. */
  detail: string;
  /** It is `open` again if the task that accepted it ended with nothing that passed its own cases. */
  status: "open" | "accepted" | "dismissed";
  can_accept: boolean;
  /** The tasks that show it, oldest first: at most the latest 100. */
  task_ids: string[];
  /** This, `usage` and `duration_ms` are the sums over those tasks. */
  steps: number;
  usage: Usage;
  duration_ms: number;
  /** Those that it is about or has led to, as `kind/name`. */
  components: string[];
  /** Where it was last accepted. */
  session_id: string | null;
}

export interface SuggestionList {
  suggestions: Suggestion[];
}

/** The task that has just ended made the third of its kind. `text` quotes no task. */
export interface SuggestionMade {
  suggestion_id: string;
  kind: "repeated_work" | "repeated_correction" | "crashing_tool" | "worked_around_tool" | "unused_component" | "near_copies";
  task_id: string;
  text: string;
}

export interface SuggestionParams {
  suggestion_id: string;
}

/** Someone's suggestions have changed. It says no more, since every operator reads it. */
export type SuggestionsChanged = Record<string, never>;

/** Limits for one task. They can only tighten its agent's and the operator's. */
export interface TaskBudgetInput {
  max_steps?: number | null;
  max_total_tokens?: number | null;
  max_cost_usd?: number | null;
  max_time_s?: number | null;
}

/** Limits for one task. They can only tighten its agent's and the operator's. */
export interface TaskBudgetOutput {
  max_steps: number | null;
  max_total_tokens: number | null;
  max_cost_usd: number | null;
  max_time_s: number | null;
}

/** Someone stopped the task. */
export interface TaskCancelled {
  usage: Usage;
}

export interface TaskChanges {
  /** Null if only a session was named, and nothing has changed its files. */
  task_id: string | null;
  files: ChangedFile[];
  /** How many there are. A very long list of `files` is cut short. */
  count: number;
  /** What undo cannot bring back, in sentences. */
  uncovered: string[];
}

export interface TaskChangesParams {
  task_id?: string | null;
  /** Alone, it means that session's latest changes. With it, `task_id` may be the id of a `tool.call`. */
  session_id?: string | null;
  /** Only these files or folders, relative to the workspace. */
  paths?: string[] | null;
  diffs?: boolean;
  /** With `session_id` alone: the latest task with a file that is undone, or with one that is not. */
  undone?: boolean | null;
}

/** The task has its answer. */
export interface TaskCompleted {
  text: string;
  /** Of every reply, summaries and sub-agents included. */
  usage: Usage;
  /** The answer as data, if the agent has an `output_schema`. */
  output: unknown;
  /** Whether the answer reached the model's output limit, so that its end is missing. */
  cut_short: boolean;
}

/** The task ended without an answer. */
export interface TaskFailed {
  error: string;
  usage: Usage;
}

export interface TaskInfo {
  task_id: string;
  session_id: string;
  session_name: string;
  owner: string;
  /** Where its `task.submitted` is. */
  seq_no: number;
  /** How its request begins. */
  title: string;
  status: "queued" | "running" | "completed" | "failed" | "cancelled";
  /** Whether it waits for an approval or an answer. */
  waiting: boolean;
  agent: string;
  /** Null unless the request named one. */
  model: string | null;
  usage: Usage;
  submitted_at: string;
  started_at: string | null;
  finished_at: string | null;
}

export interface TaskPage {
  tasks: TaskInfo[];
  next_cursor: string | null;
}

export interface TaskParams {
  task_id: string;
}

/** The request as the agent's input template words it, which is what the model reads. */
export interface TaskRendered {
  content: string;
}

/** A worker picked the task up from the log, after the last one stopped. */
export type TaskResumed = Record<string, never>;

/** The task left the queue. */
export interface TaskStarted {
  /** The state of the evolved catalogue that it keeps to. */
  generation: number | null;
}

/** A message for the running task, which the model reads at its next step. */
export interface TaskSteered {
  content: string;
  images: ImageOutput[];
  attachments: AttachedText[];
  /** Who spoke, in a session that several people share. */
  sender: string | null;
}

/** A task joined the session's queue. */
export interface TaskSubmitted {
  content: string;
  images: ImageOutput[];
  attachments: AttachedText[];
  /** Who spoke, in a session that several people share. */
  sender: string | null;
  agent: string;
  model: string | null;
  /** The model that it brought with its own key. Unlike `model`, the session does not keep it. */
  own_model?: string | null;
  /** The runtime wrote it, as for a repair. It quotes models, so it does not count as a person's words. */
  generated: boolean;
  /** It only has the conversation summarised, and `content` says what the summary must keep. */
  summary_only: boolean;
  /** The task is this one call, and asks no model. Its `agent` is then empty. */
  call?: ToolCall | null;
  budget?: TaskBudgetOutput | null;
  /** What all of its requests are counted as, its sub-agents' and the gate's included. */
  purpose?: "task" | "schedule" | "subagent" | "summary" | "memory" | "examiner" | "second_author" | "trial" | "learning" | "probe" | null;
}

export interface TaskUndoParams {
  task_id?: string | null;
  /** Alone, it means that session's latest changes. With it, `task_id` may be the id of a `tool.call`. */
  session_id?: string | null;
  /** Only these files or folders, relative to the workspace. */
  paths?: string[] | null;
  /** Also put back the files that are conflicts. */
  force?: boolean;
  /** Take back the task's undo instead. */
  redo?: boolean;
}

/** Someone put back files that a task had changed or, with `redo`, took that back. */
export interface TaskUndone {
  undo_id: string;
  task_id: string;
  redo: boolean;
  count: number;
  /** The first of them. */
  paths: string[];
}

export interface TaskUsageParams {
  interval?: "hour" | "day";
  /** How many periods, the present one included. */
  count?: number;
  /** Where days begin. East of Greenwich is positive. */
  utc_offset_minutes?: number;
}

/** Words for the reader. */
export interface Text {
  /** What the provider attached to this part and wants back, such as a signature. */
  issued?: Record<string, unknown> | null;
  type: "text";
  text: string;
}

/** The model's reasoning, or a summary of it. Only its issuer is ever shown it again. */
export interface Thinking {
  /** What the provider attached to this part and wants back, such as a signature. */
  issued?: Record<string, unknown> | null;
  type: "thinking";
  text: string;
}

export interface TokenConfirmParams {
  name: string;
}

export interface TokenCreateParams {
  /** The user whom it identifies. */
  name: string;
  role?: "operator" | "user";
  tenant?: string;
  /** Whether a name that has been used before may be given again, with its sessions and memory. If false, such a name is refused with `conflict` and `details.inherits`, so that you can ask first. */
  inherit?: boolean;
}

export interface TokenEntry {
  name: string;
  role: "operator" | "user";
  tenant: string;
  created_at: string;
  /** Open on this gateway now. */
  connections: number;
  /** It came back with a backup, and is refused until `token.confirm`. */
  held: boolean;
}

export interface TokenList {
  tokens: TokenEntry[];
}

export interface TokenRevokeParams {
  name: string;
}

export interface ToolAnswer {
  success: boolean;
  message: string;
  data: unknown;
  version: number | null;
  digest: string | null;
  call_id: string;
  /** The result was too large for a frame. The call's `tool.completed` event has all of it. */
  truncated: boolean;
}

export interface ToolAnswers {
  /** The batch's own. Each of its calls has this, a dot and its index. */
  call_id: string;
  /** How many succeeded, and the first failures. */
  message: string;
  results: ToolAnswer[];
  /** Only the first results fit in a frame. The batch's `tool.completed` event has them all. */
  truncated: boolean;
}

/** A request to run a tool. Its `id` is unique within its message. */
export interface ToolCall {
  /** What the provider attached to this part and wants back, such as a signature. */
  issued?: Record<string, unknown> | null;
  type: "tool_call";
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Why the arguments could not be read. Such a call must not run, and `arguments` is empty. */
  error?: string | null;
  /** The unreadable arguments, for audit. They are never sent back. */
  raw?: string | null;
}

/** The one result of a call. */
export interface ToolCompleted {
  call_id: string;
  name: string;
  success: boolean;
  message: string;
  data: unknown;
  images: Attachment[];
  version: number | null;
  digest: string | null;
  duration_ms: number;
  parent_call_id?: string | null;
}

export interface ToolInfo {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. */
  parameters: Record<string, unknown>;
  mutates: boolean;
  source: string;
  version: number | null;
  digest: string | null;
}

export interface ToolParams {
  name: string;
  session_id?: string | null;
}

/** How far a batch has come, or a tool that reports its progress. */
export interface ToolProgressed {
  call_id: string;
  done: number;
  total: number | null;
  failed: number;
  message: string;
  /** The end of what a shell command has printed so far. `done` then counts its bytes. */
  output?: string | null;
}

/** The answer to one call. */
export interface ToolResult {
  type: "tool_result";
  call_id: string;
  name: string;
  content: string;
  success: boolean;
  images?: ImageOutput[];
}

/** A tool as the model sees it. `parameters` is JSON Schema with an object at the root. */
export interface ToolSchema {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

/** A call is about to run, or was refused before it could. */
export interface ToolStarted {
  call_id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** The call whose code or batch made this one. A model is told nothing of such a call. */
  parent_call_id?: string | null;
  /** For a batch, how many calls it has. They are the `calls` of its `arguments`. */
  batch?: number | null;
}

export interface TourTicket {
  /** On this same address, it reaches the tour's gateway in place of this one. */
  token: string;
  expires_at: string;
}

export interface TreeParams {
  session_id: string;
  path?: string;
  /** 1 lists only the folder's own entries. */
  depth?: number;
  offset?: number;
}

/** How a task went over several runs, with the candidate and with what is live. */
export interface Trials {
  runs: number;
  passes: number;
  live_passes: number;
  tokens: number;
  live_tokens: number;
  /** In how many of the runs the skill was loaded at all. */
  loads: number | null;
}

export interface TryParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  arguments: Record<string, unknown>;
  /** What the scratch workspace holds, written as in a case. */
  files?: Record<string, unknown>;
  /** Answers to its requests, written as in a case. */
  http?: Record<string, unknown>[];
}

export interface TryResult {
  outcome: "answered" | "refused" | "rejected" | "blocked" | "crashed";
  message: string;
  data: unknown;
  success: boolean;
  /** The call and its answer as a case, ready for `extension.cases.add`. A crash expects a refusal. */
  case: Record<string, unknown> | null;
  /** What it asked of its hosts, a line each. */
  requests: string[];
}

export interface TuneSkillParams {
  name: string;
  should_load?: string[];
  /** With fewer than five of either sort, the model writes ten more of each. */
  should_not_load?: string[];
  model?: string | null;
  /** Include the skills of this folder on the gateway's machine. */
  workspace?: string | null;
}

export interface TunedRequest {
  request: string;
  should_load: boolean;
  /** It was kept from the model that wrote the descriptions. */
  held_out: boolean;
  /** The model wrote and labelled it. */
  by_model: boolean;
  right_before: boolean;
  right_after: boolean;
}

export interface TunedSkill {
  name: string;
  source: string;
  model: string;
  before: string;
  /** The description that did best on the requests that were not held out. It may be the same. */
  after: string;
  /** It also did better on the held-out requests, or got them all right. */
  improved: boolean;
  summary: string;
  requests: TunedRequest[];
  /** Of the tuning, without the gate's checks. */
  usage: Usage;
  proposed: TunedVersion | null;
}

export interface TunedVersion {
  version: number;
  digest: string;
  verdict: string;
  live: boolean;
}

export interface UndoMemoryParams {
  tenant?: string | null;
  /** Only an operator may name another user, or another tenant. */
  user?: string | null;
  agent?: string | null;
  /** The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none. */
  source?: string | null;
  /** A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project. */
  project?: string | null;
  /** `conflict` if the page is no longer at this revision. */
  expected_revision?: number | null;
}

export interface Undone {
  task_id: string;
  restored: string[];
  /** How many there are. A very long list is cut short. */
  restored_count: number;
  /** Those of `restored` that were deleted, such as a file that the task had created. */
  removed: string[];
  removed_count: number;
  /** The files that were left alone. */
  conflicts: string[];
  conflict_count: number;
  /** Why, for each of the `conflicts`. */
  reasons: Record<string, string>;
  uncovered: string[];
}

export interface UnreadableAgent {
  path: string;
  reason: string;
}

export interface Unsubscribed {
  unsubscribed: boolean;
}

export interface UpdateScheduleParams {
  /** Five fields, such as `0 8 * * MON-FRI`. Give one of `cron`, `every_s`, `at` and `webhook`. */
  cron?: string | null;
  /** Of `cron`, and of an `at` that has no offset. An IANA name, such as `Europe/Berlin`. */
  timezone?: string;
  /** At least 60 for a user. */
  every_s?: number | null;
  /** One time, in ISO 8601. */
  at?: string | null;
  /** It runs at each `POST /hooks/<schedule_id>`. */
  webhook?: boolean;
  /** A request for an agent. Give this or `tool`. */
  content?: string | null;
  agent?: string | null;
  /** For the agent, or for a repair. */
  model?: string | null;
  /** It is called with `arguments`, and no model is asked. */
  tool?: string | null;
  arguments?: Record<string, unknown>;
  /** The tool's argument that gets a webhook's body. Default: `body`, if it has one. */
  body_argument?: string | null;
  /** With `file`, the argument is the path of a file that holds the body. */
  body_as?: "text" | "json" | "file";
  /** If the tool crashes, start a task that proposes a fix. */
  repair?: boolean;
  /** An existing folder; operators only. By default it has a folder of its own, which lasts between runs. */
  workspace?: string | null;
  /** One of those that `workspace.list` offers. */
  workspace_name?: string | null;
  /** Work in this session's folder. */
  session_id?: string | null;
  mode?: "plan" | "ask" | "auto" | null;
  /** For each run. */
  budget?: TaskBudgetInput | null;
  /** Hosts that a run reaches without asking. */
  allow_hosts?: string[];
  delivery?: DeliveryInput | null;
  /** What a webhook's sender signs with. By default the server makes one. */
  secret?: string | null;
  /** What signs deliveries to a `url`. By default the server makes one. */
  delivery_secret?: string | null;
  schedule_id: string;
  name?: string | null;
}

export interface UploadParams {
  session_id: string;
  path: string;
  /** In base64. */
  data: string;
  offset?: number;
  /** False if more chunks follow. The file appears, whole, with the final one. */
  final?: boolean;
}

export interface Uploaded {
  path: string;
  /** How many bytes have arrived, which is the next chunk's offset. */
  size_bytes: number;
}

/** What replies consumed. `input_tokens` includes the cached ones. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  /** The cost of the replies whose price is known, or None if there were none. */
  cost_usd: number | null;
}

export interface UsageExportParams {
  interval?: "hour" | "day";
  /** How many periods, the present one included. */
  count?: number;
  /** Where days begin. East of Greenwich is positive. */
  utc_offset_minutes?: number;
  /** Only an operator may name another user. */
  user?: string | null;
  model?: string | null;
  agent?: string | null;
  purpose?: "task" | "schedule" | "subagent" | "summary" | "memory" | "examiner" | "second_author" | "trial" | "learning" | "probe" | null;
  task_id?: string | null;
  cursor?: string | null;
}

export interface UsageFilterParams {
  interval?: "hour" | "day";
  /** How many periods, the present one included. */
  count?: number;
  /** Where days begin. East of Greenwich is positive. */
  utc_offset_minutes?: number;
  /** Only an operator may name another user. */
  user?: string | null;
  model?: string | null;
  agent?: string | null;
  purpose?: "task" | "schedule" | "subagent" | "summary" | "memory" | "examiner" | "second_author" | "trial" | "learning" | "probe" | null;
  task_id?: string | null;
}

export interface UsageInPeriod {
  requests: number;
  /** How many of the requests failed or were stopped. */
  unanswered: number;
  /** How many had their tokens estimated, because the provider did not say. */
  estimated: number;
  usage: Usage;
  start: string;
}

export interface UsageOverTime {
  /** Oldest first, with no gaps. A task counts where it ended, and a running one in the last period. */
  periods: UsagePeriod[];
  total: Usage;
}

export interface UsagePeriod {
  start: string;
  tasks: number;
  usage: Usage;
}

/** The calls of one hour or day. Those without calls are left out. */
export interface UsagePoint {
  calls: number;
  refusals: number;
  crashes: number;
  mean_ms: number;
  max_ms: number;
  at: string;
}

/** Each list of shares has the costliest first, and at most 1,000. */
export interface UsageReport {
  total: Spent;
  periods: UsageInPeriod[];
  by_user: UsageShare[];
  by_model: UsageShare[];
  by_agent: UsageShare[];
  by_purpose: UsageShare[];
  /** Everyone who has a token or has spent today. Of the filters, only `user` applies. */
  caps: CapStanding[];
}

export interface UsageRows {
  /** CSV. The first page begins with the headings. */
  text: string;
  next_cursor: string | null;
}

export interface UsageShare {
  requests: number;
  /** How many of the requests failed or were stopped. */
  unanswered: number;
  /** How many had their tokens estimated, because the provider did not say. */
  estimated: number;
  usage: Usage;
  /** Empty where it does not apply, or an earlier release did not record it. */
  name: string;
}

/** A tool that a version may call. */
export interface UsedTool {
  name: string;
  /** The used tool that calls it, if the version does not itself. */
  through: string | null;
  exists: boolean;
  mutates: boolean;
  /** What its grants allow, a sentence each. */
  allows: string[];
  /** The version that answers, if it is evolved. */
  component: VersionRef | null;
}

/** The record of one run of the gate. */
export interface Verification {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
  verification_id: number;
  verdict: "passed" | "failed" | "disputed" | "needs_grant";
  /** `independent` if something that its author did not write has tested it, such as a held-out case. */
  evidence: "author_only" | "independent";
  checks: Check[];
  /** The digest that was live. */
  base: string | null;
  contract: Contract | null;
  sandbox: string;
  /** The versions that its requirements resolved to. */
  packages: string[];
  author: Author;
  reason: string;
  /** The ids of inherited cases that the author asks an operator to retire. */
  retire: string[];
  /** Live components that seem to do the same job. */
  similar: string[];
  /** The digest of each component below it that it was checked with, by `kind/name`. */
  used: Record<string, string>;
  /** The digests of the live versions above it whose cases it met. */
  dependents: string[];
  created_at: string;
}

export interface VerifyParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
  examine?: boolean;
  /** If it has the whole network, let its inherited cases use that for real too. */
  resend?: boolean;
}

export interface VersionDiff {
  diff: string;
}

export interface VersionParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  digest: string;
}

/** Names one version. */
export interface VersionRef {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  version: number;
  digest: string;
}

/** Everything that a reviewer weighs. */
export interface VersionReview {
  summary: VersionSummary;
  verification: Verification;
  live: string | null;
  live_version: number | null;
  /** Unified, from the live version to this one. */
  diff: string;
  /** What its grants allow on this server, a sentence each. */
  asks: string[];
  /** What it can do together with the tools that it uses. */
  reach: Reach | null;
  /** Those of its secrets that have no value yet. Only operators are told. */
  unset_secrets: string[];
  /** Why it cannot be promoted as things stand, or null if it can. */
  obstacle: string | null;
  /** The live version or the cases have changed since it was checked; `extension.verify` cures that. */
  stale: boolean;
  /** What its verdict does not say, such as "Checked only by its author". */
  cautions: string[];
  /** Calls recorded since it was checked, which a promotion replays first. Only operators are told. */
  unreplayed: number;
  /** Who took it off the stack, and why. */
  rollback: HistoryEntry | null;
  /** Its latest rejection, even if reopened, or another version's refused grant. For operators only. */
  refusal: HistoryItem | null;
  promotion: Promotion | null;
}

export interface VersionSource {
  version: number;
  digest: string;
  files: Record<string, string>;
}

/** One version on a component's timeline. */
export interface VersionSummary {
  version: number;
  digest: string;
  /** Of its latest verification. Null until the gate has finished with it once. */
  verdict: "passed" | "failed" | "disputed" | "needs_grant" | null;
  /** `superseded` is lower on the stack, where a rollback can reach it. */
  state: "live" | "superseded" | "rolled_back" | "rejected" | "proposed";
  description: string;
  mutates: boolean | null;
  grants: GrantsOutput;
  granted: boolean;
  author: Author;
  /** Empty if none was given, and for a `user` who is not its author. */
  reason: string;
  rejection: string | null;
  created_at: string;
}

/** How one version has been used, by every route. */
export interface VersionUsage {
  calls: number;
  refusals: number;
  crashes: number;
  mean_ms: number;
  max_ms: number;
  version: number;
  digest: string;
  last_used_at: string;
  /** How many sessions besides its author's have used it. */
  sessions: number;
  series: UsagePoint[];
}

/** A request that nobody has answered. */
export interface Waiting {
  session_id: string | null;
  task_id: string | null;
  /** Where its `approval.requested` is. */
  seq_no: number;
  request: ApprovalRequested;
}

export interface WaitingApprovals {
  /** The oldest, as many as fit in a frame. */
  approvals: Waiting[];
}

export interface WithdrawParams {
  kind: "tool" | "skill" | "agent" | "environment";
  name: string;
  expected_live?: string | null;
  reason?: string;
}
