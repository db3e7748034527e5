// Written by `npm run codegen`. Do not edit.
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
export type ComparedField =
  | 'NAME'
  | 'INSTRUCTIONS'
  | 'TOOLS'
  | 'INPUT'
  | 'REPLY'
  | 'REQUESTS'
  | 'ARGUMENTS'
  | 'RESULT'
  | 'ENDING';

export type ComparisonMatch =
  | 'STRICT'
  | 'UNORDERED'
  | 'SUBSET';

export type ContextChange =
  | 'UNCHANGED'
  | 'REPLY'
  | 'ADDED'
  | 'REMOVED'
  | 'REWRITTEN'
  | 'UNKNOWN';

export type ContextFiller =
  | 'INSTRUCTIONS'
  | 'TOOL_DEFINITIONS'
  | 'USER'
  | 'ASSISTANT'
  | 'TOOL_RESULTS';

export type DifferenceGrade =
  | 'SAME'
  | 'GENERATED'
  | 'ACCEPTED'
  | 'EXPLAINED'
  | 'UNKNOWN'
  | 'OTHER_DATA'
  | 'DIFFERENT';

export type EpisodeFilter = {
  query?: string | null | undefined;
  sessionId?: string | null | undefined;
  status?: EpisodeStatus | null | undefined;
  since?: string | null | undefined;
  until?: string | null | undefined;
  service?: string | null | undefined;
  model?: string | null | undefined;
  hasErrors?: boolean | null | undefined;
  isDemo?: boolean | null | undefined;
  minSeverity?: Severity | null | undefined;
  detector?: string | null | undefined;
};

export type EpisodeSort = {
  key?: EpisodeSortKey;
  descending?: boolean;
};

export type EpisodeSortKey =
  | 'STARTED_AT'
  | 'DURATION'
  | 'COST'
  | 'TOKENS'
  | 'STEPS'
  | 'NAME'
  | 'SEVERITY';

export type EpisodeStatus =
  | 'RUNNING'
  | 'COMPLETED'
  | 'FAILED'
  | 'CANCELLED'
  | 'UNFINISHED';

export type FlowEdgeKind =
  | 'STARTS'
  | 'NEXT'
  | 'HANDOFF';

export type Kind =
  | 'AGENT'
  | 'WORKFLOW'
  | 'MODEL'
  | 'EMBEDDING'
  | 'TOOL'
  | 'HANDOFF'
  | 'RETRIEVAL'
  | 'MEMORY'
  | 'MESSAGE'
  | 'SNAPSHOT'
  | 'HTTP'
  | 'DATABASE'
  | 'OTHER';

export type MandateResult =
  | 'KEPT'
  | 'BREACHED'
  | 'STOPPED'
  | 'UNKNOWN';

export type MandateRuleKind =
  | 'ALLOWED_TOOLS'
  | 'FORBIDDEN_TOOLS'
  | 'ORDER'
  | 'MAX_STEPS'
  | 'MAX_TOKENS'
  | 'MAX_COST_USD';

export type MandateSource =
  | 'CODE'
  | 'SETTINGS'
  | 'SERVER';

export type MemoryAccess =
  | 'READ'
  | 'MISSED'
  | 'WRITTEN'
  | 'DELETED';

export type ReplayGrade =
  | 'EXACT'
  | 'RECONSTRUCTED'
  | 'VIEW_ONLY';

export type Replayed =
  | 'RECORDED'
  | 'EDITED';

export type ResendApi =
  | 'OPENAI'
  | 'ANTHROPIC';

export type ResendEdits = {
  instructions?: string | null | undefined;
  model?: string | null | undefined;
  texts?: Array<ResendText> | null | undefined;
};

export type ResendText = {
  message: number;
  part: number;
  text: string;
};

export type SealState =
  | 'INTACT'
  | 'PARTIAL'
  | 'UNSEALED'
  | 'BROKEN';

export type Severity =
  | 'NONE'
  | 'LOW'
  | 'MEDIUM'
  | 'HIGH';

export type State =
  | 'OK'
  | 'FAILED'
  | 'CANCELLED'
  | 'PAUSED'
  | 'UNFINISHED'
  | 'UNKNOWN';

export type SuggestionReason =
  | 'ORIGIN'
  | 'MARKED_GOOD'
  | 'NO_FINDING';

export type TextPlace =
  | 'NAME'
  | 'INSTRUCTIONS'
  | 'PROMPT'
  | 'REPLY'
  | 'REASONING'
  | 'ARGUMENTS'
  | 'RESULT'
  | 'ERROR'
  | 'INPUT'
  | 'OUTPUT'
  | 'LOG'
  | 'METADATA';

export type TranscriptEntryKind =
  | 'CARD'
  | 'MESSAGE'
  | 'STEP'
  | 'CHANGE'
  | 'HISTORY';

export type ValueOrigin =
  | 'USER'
  | 'INSTRUCTIONS'
  | 'TOOL'
  | 'RETRIEVAL'
  | 'MEMORY'
  | 'MODEL'
  | 'PROGRAM'
  | 'UNKNOWN';

export type Verdict =
  | 'GOOD'
  | 'BAD';

export type WordEdit =
  | 'SAME'
  | 'ADDED'
  | 'REMOVED';

export type ShareEpisodeMutationVariables = Exact<{
  id: string;
  seconds: number;
}>;


export type ShareEpisodeMutation = { shareEpisode: { origin: string | null, path: string, embedPath: string, expiresAt: string } };

export type EpisodeCallsQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeCallsQuery = { episode: { callPoints: unknown } | null };

export type RivalFragment = { severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } };

export type ComparedRunFragment = { input: string | null, fork: { origin: string, step: number | null, edit: string | null } | null, episode: { severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } } };

export type ComparedValueFragment = { field: ComparedField, grade: DifferenceGrade, a: string | null, b: string | null, spotCount: number, spots: Array<{ path: string, grade: DifferenceGrade, a: string | null, b: string | null }>, words: Array<{ edit: WordEdit, text: string }> };

export type ComparisonQueryVariables = Exact<{
  a: string;
  b: string;
  match: ComparisonMatch;
}>;


export type ComparisonQuery = { comparison: { matches: boolean, summary: string, firstDivergence: number | null, firstActionDivergence: number | null, firstWriteDivergence: number | null, gaps: Array<string>, rows: unknown, a: { input: string | null, fork: { origin: string, step: number | null, edit: string | null } | null, episode: { severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } } }, b: { input: string | null, fork: { origin: string, step: number | null, edit: string | null } | null, episode: { severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } } }, difference: { tokens: number | null, costUsd: number | null, durationMs: number | null }, substitutions: Array<{ a: string, b: string }>, endings: Array<{ field: ComparedField, grade: DifferenceGrade, a: string | null, b: string | null, spotCount: number, spots: Array<{ path: string, grade: DifferenceGrade, a: string | null, b: string | null }>, words: Array<{ edit: WordEdit, text: string }> }> } };

export type ComparedValuesQueryVariables = Exact<{
  a: string;
  b: string;
  match: ComparisonMatch;
  stepA?: number | null | undefined;
  stepB?: number | null | undefined;
}>;


export type ComparedValuesQuery = { comparison: { values: Array<{ field: ComparedField, grade: DifferenceGrade, a: string | null, b: string | null, spotCount: number, spots: Array<{ path: string, grade: DifferenceGrade, a: string | null, b: string | null }>, words: Array<{ edit: WordEdit, text: string }> }> | null } };

export type SuggestedComparisonsQueryVariables = Exact<{
  id: string;
}>;


export type SuggestedComparisonsQuery = { suggestedComparisons: Array<{ reason: SuggestionReason, similarity: number, episode: { severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } } }> };

export type RivalsQueryVariables = Exact<{
  search: string;
}>;


export type RivalsQuery = { episodes: { nodes: Array<{ severity: Severity, verdict: Verdict | null, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } }> } };

export type EpisodeSummaryQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeSummaryQuery = { episode: { id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } } | null };

export type EpisodeOutlineQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeOutlineQuery = { episode: { status: EpisodeStatus, spanCount: number, waterfall: unknown, warnings: Array<string>, metadata: Array<{ key: string, value: string }> } | null };

export type EpisodeEndsQueryVariables = Exact<{
  id: string;
  rootId: string;
  lastCall: number;
  hasCall: boolean;
}>;


export type EpisodeEndsQuery = { episode: { span: { output: string | null } | null, step?:
      | { __typename: 'Handoff' }
      | { __typename: 'MemoryOperation' }
      | { __typename: 'ModelCall', step: number, output: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }> }
      | { __typename: 'Retrieval' }
      | { __typename: 'ToolCall' }
     | null, strayLogs: Array<{ eventName: string | null, time: string | null, severity: string | null, body: string | null, attributes: Array<{ key: string, value: string }> }> } | null };

export type EpisodeFindQueryVariables = Exact<{
  id: string;
  text: string;
}>;


export type EpisodeFindQuery = { episode: { find: { totalCount: number, matches: Array<{ step: number | null, spanId: string | null }> } } | null };

export type EpisodeReelQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeReelQuery = { reel: string };

export type EpisodeHtmlPageQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeHtmlPageQuery = { htmlPage: string };

export type EpisodeFindingsQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeFindingsQuery = { episode: { severity: Severity, replayPoint: number | null, analysisGaps: Array<string>, findings: Array<{ detector: string, severity: Severity, confidence: number, message: string, step: number | null, evidence: Array<{ step: number, quote: string }> }> } | null };

export type FindingFragment = { detector: string, severity: Severity, confidence: number, message: string, step: number | null, evidence: Array<{ step: number, quote: string }> };

export type EpisodeFlowQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeFlowQuery = { episode: { flow: { warnings: Array<string>, nodes: Array<{ id: string, kind: Kind, name: string, parent: string | null, count: number, steps: Array<number>, spanIds: Array<string>, errorCount: number, unfinishedCount: number, findingCount: number, severity: Severity }>, edges: Array<{ source: string, target: string, kind: FlowEdgeKind, count: number }> } } | null };

export type ReplayGradeQueryVariables = Exact<{
  id: string;
}>;


export type ReplayGradeQuery = { episode: { replay: { grade: ReplayGrade, reasons: Array<string> } } | null };

export type ForksQueryVariables = Exact<{
  query: string;
  first: number;
}>;


export type ForksQuery = { episodes: { totalCount: number, nodes: Array<{ id: string, status: EpisodeStatus, startedAt: string, metadata: Array<{ key: string, value: string }> }> } };

export type ForkedCallFragment = { model: string | null, input: Array<{ role: string, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart' }
      | { __typename: 'ToolRequestPart' }
      | { __typename: 'ToolResultPart', toolName: string | null, result: string | null }
      | { __typename: 'MediaPart' }
      | { __typename: 'UnparsedPart' }
    > }> };

export type AnsweredFragment = { model: string | null, costUsd: number | null, durationMs: number | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, output: Array<{ role: string, name: string | null, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart', reasoning: string | null }
      | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
      | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
      | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
      | { __typename: 'UnparsedPart', label: string | null, raw: string }
    > }> };

type ForkedStep_Handoff_Fragment = { __typename: 'Handoff', step: number, kind: Kind, name: string };

type ForkedStep_MemoryOperation_Fragment = { __typename: 'MemoryOperation', step: number, kind: Kind, name: string };

type ForkedStep_ModelCall_Fragment = { __typename: 'ModelCall', step: number, kind: Kind, name: string, model: string | null, costUsd: number | null, durationMs: number | null, input: Array<{ role: string, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart' }
      | { __typename: 'ToolRequestPart' }
      | { __typename: 'ToolResultPart', toolName: string | null, result: string | null }
      | { __typename: 'MediaPart' }
      | { __typename: 'UnparsedPart' }
    > }>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, output: Array<{ role: string, name: string | null, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart', reasoning: string | null }
      | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
      | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
      | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
      | { __typename: 'UnparsedPart', label: string | null, raw: string }
    > }> };

type ForkedStep_Retrieval_Fragment = { __typename: 'Retrieval', step: number, kind: Kind, name: string, documents: Array<{ id: string | null, text: string | null, score: number | null, metadata: string | null }> | null };

type ForkedStep_ToolCall_Fragment = { __typename: 'ToolCall', inferred: boolean, result: string | null, step: number, kind: Kind, name: string, requestedBy: { model: string | null, input: Array<{ role: string, parts: Array<
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ReasoningPart' }
        | { __typename: 'ToolRequestPart' }
        | { __typename: 'ToolResultPart', toolName: string | null, result: string | null }
        | { __typename: 'MediaPart' }
        | { __typename: 'UnparsedPart' }
      > }> } | null };

export type ForkedStepFragment =
  | ForkedStep_Handoff_Fragment
  | ForkedStep_MemoryOperation_Fragment
  | ForkedStep_ModelCall_Fragment
  | ForkedStep_Retrieval_Fragment
  | ForkedStep_ToolCall_Fragment
;

export type ForkStepQueryVariables = Exact<{
  id: string;
  number: number;
}>;


export type ForkStepQuery = { episode: { step:
      | { __typename: 'Handoff', step: number, kind: Kind, name: string }
      | { __typename: 'MemoryOperation', step: number, kind: Kind, name: string }
      | { __typename: 'ModelCall', step: number, kind: Kind, name: string, model: string | null, costUsd: number | null, durationMs: number | null, input: Array<{ role: string, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart' }
            | { __typename: 'ToolRequestPart' }
            | { __typename: 'ToolResultPart', toolName: string | null, result: string | null }
            | { __typename: 'MediaPart' }
            | { __typename: 'UnparsedPart' }
          > }>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, output: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }> }
      | { __typename: 'Retrieval', step: number, kind: Kind, name: string, documents: Array<{ id: string | null, text: string | null, score: number | null, metadata: string | null }> | null }
      | { __typename: 'ToolCall', inferred: boolean, result: string | null, step: number, kind: Kind, name: string, requestedBy: { model: string | null, input: Array<{ role: string, parts: Array<
              | { __typename: 'TextPart', text: string }
              | { __typename: 'ReasoningPart' }
              | { __typename: 'ToolRequestPart' }
              | { __typename: 'ToolResultPart', toolName: string | null, result: string | null }
              | { __typename: 'MediaPart' }
              | { __typename: 'UnparsedPart' }
            > }> } | null }
     | null } | null };

export type ResendUpstreamsQueryVariables = Exact<{ [key: string]: never; }>;


export type ResendUpstreamsQuery = { resendUpstreams: Array<{ name: string, api: ResendApi, problem: string | null }> };

export type ResendCaveatsQueryVariables = Exact<{
  id: string;
  step: number;
  upstream: string;
}>;


export type ResendCaveatsQuery = { resendCaveats: Array<string> };

export type ResendMutationVariables = Exact<{
  id: string;
  step: number;
  upstream: string;
  edits?: ResendEdits | null | undefined;
}>;


export type ResendMutation = { resendModelCall: { id: string, modelCalls: Array<{ model: string | null, costUsd: number | null, durationMs: number | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, output: Array<{ role: string, name: string | null, parts: Array<
          | { __typename: 'TextPart', text: string }
          | { __typename: 'ReasoningPart', reasoning: string | null }
          | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
          | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
          | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
          | { __typename: 'UnparsedPart', label: string | null, raw: string }
        > }> }> } };

export type PairFragment = { key: string, value: string };

export type FailureFragment = { type: string | null, message: string | null, stackTrace: string | null };

export type LogFragment = { eventName: string | null, time: string | null, severity: string | null, body: string | null, attributes: Array<{ key: string, value: string }> };

export type MessageFragment = { role: string, name: string | null, parts: Array<
    | { __typename: 'TextPart', text: string }
    | { __typename: 'ReasoningPart', reasoning: string | null }
    | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
    | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
    | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
    | { __typename: 'UnparsedPart', label: string | null, raw: string }
  > };

export type SpanFragment = { id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> };

export type WordsFragment = { edit: WordEdit, text: string };

export type DifferenceFragment = { name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> };

export type RunFragment = { change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> };

export type DiffFragment = { headline: string, previousStep: number | null, earlierStep: number | null, instructionCount: number, historyIsHeld: boolean, removedCount: number, rewrittenCount: number, unknowns: Array<string>, runCount: number, instructions: { change: ContextChange, words: Array<{ edit: WordEdit, text: string }> } | null, model: { name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> } | null, tools: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, settings: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, runs: Array<{ change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> }>, added: Array<{ position: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ReasoningPart', reasoning: string | null }
        | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
        | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
        | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
        | { __typename: 'UnparsedPart', label: string | null, raw: string }
      > }> }>, removed: Array<{ earlierPosition: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ReasoningPart', reasoning: string | null }
        | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
        | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
        | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
        | { __typename: 'UnparsedPart', label: string | null, raw: string }
      > }> }> };

type Step_Handoff_Fragment = { __typename: 'Handoff', fromAgent: string | null, toAgent: string | null, reason: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> };

type Step_MemoryOperation_Fragment = { __typename: 'MemoryOperation', operation: string | null, store: string | null, query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> };

type Step_ModelCall_Fragment = { __typename: 'ModelCall', model: string | null, responseModel: string | null, provider: string | null, responseId: string | null, costUsd: number | null, finishReasons: Array<string>, timeToFirstTokenMs: number | null, inputCount: number, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null }, contextDiff: { headline: string, previousStep: number | null, earlierStep: number | null, instructionCount: number, historyIsHeld: boolean, removedCount: number, rewrittenCount: number, unknowns: Array<string>, runCount: number, instructions: { change: ContextChange, words: Array<{ edit: WordEdit, text: string }> } | null, model: { name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> } | null, tools: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, settings: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, runs: Array<{ change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> }>, added: Array<{ position: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
          | { __typename: 'TextPart', text: string }
          | { __typename: 'ReasoningPart', reasoning: string | null }
          | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
          | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
          | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
          | { __typename: 'UnparsedPart', label: string | null, raw: string }
        > }> }>, removed: Array<{ earlierPosition: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
          | { __typename: 'TextPart', text: string }
          | { __typename: 'ReasoningPart', reasoning: string | null }
          | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
          | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
          | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
          | { __typename: 'UnparsedPart', label: string | null, raw: string }
        > }> }> } | null, output: Array<{ role: string, name: string | null, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart', reasoning: string | null }
      | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
      | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
      | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
      | { __typename: 'UnparsedPart', label: string | null, raw: string }
    > }>, toolCalls: Array<{ step: number, name: string, callId: string | null, state: State }>, toolDefinitions: Array<{ name: string, description: string | null, parameters: string | null }>, settings: Array<{ key: string, value: string }>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> };

type Step_Retrieval_Fragment = { __typename: 'Retrieval', query: string | null, dataSource: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null, score: number | null, metadata: string | null }> | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> };

type Step_ToolCall_Fragment = { __typename: 'ToolCall', callId: string | null, description: string | null, arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> };

export type StepFragment =
  | Step_Handoff_Fragment
  | Step_MemoryOperation_Fragment
  | Step_ModelCall_Fragment
  | Step_Retrieval_Fragment
  | Step_ToolCall_Fragment
;

export type InspectQueryVariables = Exact<{
  id: string;
  isStep: boolean;
  number: number;
  spanId: string;
}>;


export type InspectQuery = { episode: { step?:
      | { __typename: 'Handoff', fromAgent: string | null, toAgent: string | null, reason: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
      | { __typename: 'MemoryOperation', operation: string | null, store: string | null, query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
      | { __typename: 'ModelCall', model: string | null, responseModel: string | null, provider: string | null, responseId: string | null, costUsd: number | null, finishReasons: Array<string>, timeToFirstTokenMs: number | null, inputCount: number, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null }, contextDiff: { headline: string, previousStep: number | null, earlierStep: number | null, instructionCount: number, historyIsHeld: boolean, removedCount: number, rewrittenCount: number, unknowns: Array<string>, runCount: number, instructions: { change: ContextChange, words: Array<{ edit: WordEdit, text: string }> } | null, model: { name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> } | null, tools: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, settings: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, runs: Array<{ change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> }>, added: Array<{ position: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
                | { __typename: 'TextPart', text: string }
                | { __typename: 'ReasoningPart', reasoning: string | null }
                | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
                | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
                | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
                | { __typename: 'UnparsedPart', label: string | null, raw: string }
              > }> }>, removed: Array<{ earlierPosition: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
                | { __typename: 'TextPart', text: string }
                | { __typename: 'ReasoningPart', reasoning: string | null }
                | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
                | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
                | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
                | { __typename: 'UnparsedPart', label: string | null, raw: string }
              > }> }> } | null, output: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }>, toolCalls: Array<{ step: number, name: string, callId: string | null, state: State }>, toolDefinitions: Array<{ name: string, description: string | null, parameters: string | null }>, settings: Array<{ key: string, value: string }>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
      | { __typename: 'Retrieval', query: string | null, dataSource: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null, score: number | null, metadata: string | null }> | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
      | { __typename: 'ToolCall', callId: string | null, description: string | null, arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
     | null, span?: { id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, step:
        | { __typename: 'Handoff', fromAgent: string | null, toAgent: string | null, reason: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
        | { __typename: 'MemoryOperation', operation: string | null, store: string | null, query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
        | { __typename: 'ModelCall', model: string | null, responseModel: string | null, provider: string | null, responseId: string | null, costUsd: number | null, finishReasons: Array<string>, timeToFirstTokenMs: number | null, inputCount: number, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null }, contextDiff: { headline: string, previousStep: number | null, earlierStep: number | null, instructionCount: number, historyIsHeld: boolean, removedCount: number, rewrittenCount: number, unknowns: Array<string>, runCount: number, instructions: { change: ContextChange, words: Array<{ edit: WordEdit, text: string }> } | null, model: { name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> } | null, tools: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, settings: Array<{ name: string, change: ContextChange, before: string | null, after: string | null, words: Array<{ edit: WordEdit, text: string }> }>, runs: Array<{ change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> }>, added: Array<{ position: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
                  | { __typename: 'TextPart', text: string }
                  | { __typename: 'ReasoningPart', reasoning: string | null }
                  | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
                  | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
                  | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
                  | { __typename: 'UnparsedPart', label: string | null, raw: string }
                > }> }>, removed: Array<{ earlierPosition: number | null, messages: Array<{ role: string, name: string | null, parts: Array<
                  | { __typename: 'TextPart', text: string }
                  | { __typename: 'ReasoningPart', reasoning: string | null }
                  | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
                  | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
                  | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
                  | { __typename: 'UnparsedPart', label: string | null, raw: string }
                > }> }> } | null, output: Array<{ role: string, name: string | null, parts: Array<
              | { __typename: 'TextPart', text: string }
              | { __typename: 'ReasoningPart', reasoning: string | null }
              | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
              | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
              | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
              | { __typename: 'UnparsedPart', label: string | null, raw: string }
            > }>, toolCalls: Array<{ step: number, name: string, callId: string | null, state: State }>, toolDefinitions: Array<{ name: string, description: string | null, parameters: string | null }>, settings: Array<{ key: string, value: string }>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
        | { __typename: 'Retrieval', query: string | null, dataSource: string | null, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null, score: number | null, metadata: string | null }> | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
        | { __typename: 'ToolCall', callId: string | null, description: string | null, arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, agent: string | null, nodeId: string, startedAt: string | null, durationMs: number | null, state: State, replayed: Replayed | null, warnings: Array<string>, requestedBy: { step: number, name: string } | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, spans: Array<{ id: string, parentId: string | null, name: string, displayName: string, nodeId: string | null, kind: Kind, otelKind: string, service: string | null, startedAt: string | null, durationMs: number | null, state: State, input: string | null, output: string | null, warnings: Array<string>, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> }> }
       | null, failure: { type: string | null, message: string | null, stackTrace: string | null } | null, scope: { name: string, version: string | null }, events: Array<{ name: string }>, logs: Array<{ eventName: string | null }>, links: Array<{ traceId: string, spanId: string, attributes: Array<{ key: string, value: string }> }> } | null } | null };

export type InputMessagesQueryVariables = Exact<{
  id: string;
  number: number;
  offset: number;
  limit: number;
}>;


export type InputMessagesQuery = { episode: { step:
      | { __typename: 'Handoff' }
      | { __typename: 'MemoryOperation' }
      | { __typename: 'ModelCall', input: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }> }
      | { __typename: 'Retrieval' }
      | { __typename: 'ToolCall' }
     | null } | null };

export type InputEndsQueryVariables = Exact<{
  id: string;
  number: number;
  first: number;
  restFrom: number;
}>;


export type InputEndsQuery = { episode: { step:
      | { __typename: 'Handoff' }
      | { __typename: 'MemoryOperation' }
      | { __typename: 'ModelCall', inputCount: number, start: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }>, end: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }> }
      | { __typename: 'Retrieval' }
      | { __typename: 'ToolCall' }
     | null } | null };

export type LaterRunsQueryVariables = Exact<{
  id: string;
  number: number;
  offset: number;
  limit: number;
}>;


export type LaterRunsQuery = { episode: { step:
      | { __typename: 'Handoff' }
      | { __typename: 'MemoryOperation' }
      | { __typename: 'ModelCall', contextDiff: { runs: Array<{ change: ContextChange, count: number, role: string, position: number | null, earlierPosition: number | null, words: Array<{ edit: WordEdit, text: string }> }> } | null }
      | { __typename: 'Retrieval' }
      | { __typename: 'ToolCall' }
     | null } | null };

export type SpanAttributesQueryVariables = Exact<{
  id: string;
  spanId: string;
}>;


export type SpanAttributesQuery = { episode: { span: { attributes: Array<{ key: string, value: string }>, resource: Array<{ key: string, value: string }>, scope: { name: string, version: string | null, attributes: Array<{ key: string, value: string }> } } | null } | null };

export type SpanEventsQueryVariables = Exact<{
  id: string;
  spanId: string;
}>;


export type SpanEventsQuery = { episode: { span: { events: Array<{ name: string, time: string | null, attributes: Array<{ key: string, value: string }> }>, logs: Array<{ eventName: string | null, time: string | null, severity: string | null, body: string | null, attributes: Array<{ key: string, value: string }> }> } | null } | null };

export type SpanRawQueryVariables = Exact<{
  id: string;
  spanId: string;
}>;


export type SpanRawQuery = { episode: { span: { raw: string } | null } | null };

export type PinQueryVariables = Exact<{
  id: string;
}>;


export type PinQuery = { episode: { isPinned: boolean } | null };

export type SetPinnedMutationVariables = Exact<{
  id: string;
  pinned: boolean;
}>;


export type SetPinnedMutation = { setPinned: Array<string> };

export type DeleteEpisodeMutationVariables = Exact<{
  id: string;
  dryRun: boolean;
}>;


export type DeleteEpisodeMutation = { deleteEpisodes: { pinnedCount: number, relatedIds: Array<string> } };

export type SummaryFragment = { id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } };

export type TokensFragment = { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null };

export type EpisodeListQueryVariables = Exact<{
  filter?: EpisodeFilter | null | undefined;
  sort?: EpisodeSort | null | undefined;
  first: number;
  after?: string | null | undefined;
  counted?: boolean;
}>;


export type EpisodeListQuery = { episodes: { pendingCount: number, totalCount?: number, hints: Array<string>, pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ forkOf: string | null, verdict: Verdict | null, noteCount: number, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, findings: { severity: Severity, findingCount: number, analysisGaps: Array<string>, topFinding: { detector: string, message: string, step: number | null } | null } | null, lastStep: { step: number, kind: Kind, name: string, state: State, preview: string | null } | null, match: { step: number | null, spanId: string | null, place: TextPlace, snippet: { before: string, match: string, after: string } } | null, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } }> } };

export type EpisodeCountQueryVariables = Exact<{
  filter?: EpisodeFilter | null | undefined;
}>;


export type EpisodeCountQuery = { episodes: { pendingCount: number, totalCount: number } };

export type ListRowFragment = { forkOf: string | null, verdict: Verdict | null, noteCount: number, id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, findings: { severity: Severity, findingCount: number, analysisGaps: Array<string>, topFinding: { detector: string, message: string, step: number | null } | null } | null, lastStep: { step: number, kind: Kind, name: string, state: State, preview: string | null } | null, match: { step: number | null, spanId: string | null, place: TextPlace, snippet: { before: string, match: string, after: string } } | null, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } };

export type SearchMistakeQueryVariables = Exact<{
  query: string;
}>;


export type SearchMistakeQuery = { searchMistake: string | null };

export type SearchCompletionsQueryVariables = Exact<{
  query: string;
}>;


export type SearchCompletionsQuery = { searchCompletions: Array<{ label: string, query: string, description: string | null, episodeCount: number | null }> };

export type FilterChoicesQueryVariables = Exact<{ [key: string]: never; }>;


export type FilterChoicesQuery = { services: Array<string>, models: Array<string>, findings: Array<{ label: string }> };

export type EpisodesChangedSubscriptionVariables = Exact<{
  id?: string | null | undefined;
}>;


export type EpisodesChangedSubscription = { episodesChanged: { truncated: boolean } };

export type EpisodeMandatesQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeMandatesQuery = { episode: { mandateAudit: { problems: Array<string>, mandates: Array<{ name: string | null, agent: string | null, service: string | null, sources: Array<MandateSource>, isEnforced: boolean, rules: Array<{ kind: MandateRuleKind, text: string, limit: number | null, used: number | null, result: MandateResult, doubt: string | null, hint: string | null, breaches: Array<{ step: number, wasStopped: boolean }> }> }> } } | null };

export type ContextMakeupQueryVariables = Exact<{
  id: string;
}>;


export type ContextMakeupQuery = { episode: { contextMakeup: unknown } | null };

export type MemoryStateQueryVariables = Exact<{
  id: string;
  step?: number | null | undefined;
  spanId?: string | null | undefined;
  limit: number;
}>;


export type MemoryStateQuery = { episode: { memory: { records: Array<{ store: string | null, key: string | null, value: string | null, access: MemoryAccess, step: number, earlierValue: string | null }>, snapshots: Array<{ spanId: string, name: string, value: string | null, words: Array<{ edit: WordEdit, text: string }> | null }> } | null } | null };

export type LargestItemsQueryVariables = Exact<{
  id: string;
  step: number;
}>;


export type LargestItemsQuery = { episode: { memory: { largestItems: Array<{ filler: ContextFiller, name: string | null, preview: string | null, tokens: number }> } | null } | null };

export type NotesQueryVariables = Exact<{
  id: string;
}>;


export type NotesQuery = { episode: { verdict: Verdict | null, notes: Array<{ id: string, text: string, step: number | null, spanId: string | null, createdAt: string, editedAt: string | null }> } | null };

export type NoteFragment = { id: string, text: string, step: number | null, spanId: string | null, createdAt: string, editedAt: string | null };

export type AddNoteMutationVariables = Exact<{
  episode: string;
  text: string;
  step?: number | null | undefined;
  span?: string | null | undefined;
}>;


export type AddNoteMutation = { addNote: { id: string } };

export type EditNoteMutationVariables = Exact<{
  id: string;
  text: string;
}>;


export type EditNoteMutation = { editNote: { id: string } };

export type DeleteNoteMutationVariables = Exact<{
  id: string;
}>;


export type DeleteNoteMutation = { deleteNote: boolean };

export type SetVerdictMutationVariables = Exact<{
  episode: string;
  verdict?: Verdict | null | undefined;
}>;


export type SetVerdictMutation = { setVerdict: { id: string } };

export type AppearanceFragment = { step: number | null, spanId: string | null, place: string, snippet: { before: string, match: string, after: string } };

export type ProvenanceQueryVariables = Exact<{
  id: string;
  value: string;
  limit: number;
}>;


export type ProvenanceQuery = { episode: { provenance: { origin: ValueOrigin | null, doubts: Array<string>, useCount: number, first: { step: number | null, spanId: string | null, place: string, snippet: { before: string, match: string, after: string } } | null, uses: Array<{ step: number | null, spanId: string | null, place: string, snippet: { before: string, match: string, after: string } }> } } | null };

export type ContextSizesQueryVariables = Exact<{
  id: string;
}>;


export type ContextSizesQuery = { episode: { contextSizes: unknown } | null };

export type EpisodeSealQueryVariables = Exact<{
  id: string;
}>;


export type EpisodeSealQuery = { episode: { seal: { state: SealState, trusted: boolean, summary: string, checkedAt: string, reelKeys: Array<string>, untrustedKeys: Array<string>, fault: { change: string, kind: string, id: string | null } | null, history: Array<{ sealedAt: string, key: string, recordCount: number }> } } | null };

export type SessionStateFragment = { episodeCount: number, stepCount: number, durationMs: number | null, states: Array<{ episode: { id: string, status: EpisodeStatus, spanCount: number, warningCount: number } }> };

export type SessionStateQueryVariables = Exact<{
  id: string;
  offset: number;
  limit: number;
}>;


export type SessionStateQuery = { session: { episodeCount: number, stepCount: number, durationMs: number | null, states: Array<{ episode: { id: string, status: EpisodeStatus, spanCount: number, warningCount: number } }> } | null };

export type SessionQueryVariables = Exact<{
  id: string;
  offset: number;
  limit: number;
  head: number;
  tail: number;
}>;


export type SessionQuery = { session: { startedAt: string, errorCount: number, durationComplete: boolean, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, episodeCount: number, stepCount: number, durationMs: number | null, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null }, turns: Array<{ number: number, episode: { id: string, name: string, status: EpisodeStatus, sessionId: string | null, userId: string | null, services: Array<string>, models: Array<string>, startedAt: string, durationMs: number | null, firstInput: string | null, usageComplete: boolean, costUsd: number | null, knownCostUsd: number | null, spanCount: number, stepCount: number, errorCount: number, warningCount: number, isDemo: boolean, findings: Array<{ detector: string, severity: Severity, confidence: number, message: string, step: number | null, evidence: Array<{ step: number, quote: string }> }>, usage: { inputTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, outputTokens: number | null, reasoningTokens: number | null } }, transcript: { totalCount: number, entries: Array<{ id: string, kind: TranscriptEntryKind, depth: number, notes: Array<string>, messages: Array<{ role: string, name: string | null, parts: Array<
              | { __typename: 'TextPart', text: string }
              | { __typename: 'ReasoningPart', reasoning: string | null }
              | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
              | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
              | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
              | { __typename: 'UnparsedPart', label: string | null, raw: string }
            > }>, span: { id: string, displayName: string, kind: Kind, state: State, durationMs: number | null, failure: { type: string | null, message: string | null } | null } | null, step:
            | { __typename: 'Handoff', reason: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'MemoryOperation', query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ModelCall', model: string | null, requestedToolNames: Array<string>, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'Retrieval', query: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null }> | null, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ToolCall', arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
           | null }>, last: Array<{ id: string, kind: TranscriptEntryKind, depth: number, notes: Array<string>, messages: Array<{ role: string, name: string | null, parts: Array<
              | { __typename: 'TextPart', text: string }
              | { __typename: 'ReasoningPart', reasoning: string | null }
              | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
              | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
              | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
              | { __typename: 'UnparsedPart', label: string | null, raw: string }
            > }>, span: { id: string, displayName: string, kind: Kind, state: State, durationMs: number | null, failure: { type: string | null, message: string | null } | null } | null, step:
            | { __typename: 'Handoff', reason: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'MemoryOperation', query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ModelCall', model: string | null, requestedToolNames: Array<string>, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'Retrieval', query: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null }> | null, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ToolCall', arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
           | null }> } }>, states: Array<{ episode: { id: string, status: EpisodeStatus, spanCount: number, warningCount: number } }> } | null };

export type TurnEntriesQueryVariables = Exact<{
  id: string;
  turn: number;
  offset: number;
  limit: number;
}>;


export type TurnEntriesQuery = { session: { turns: Array<{ transcript: { entries: Array<{ id: string, kind: TranscriptEntryKind, depth: number, notes: Array<string>, messages: Array<{ role: string, name: string | null, parts: Array<
              | { __typename: 'TextPart', text: string }
              | { __typename: 'ReasoningPart', reasoning: string | null }
              | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
              | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
              | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
              | { __typename: 'UnparsedPart', label: string | null, raw: string }
            > }>, span: { id: string, displayName: string, kind: Kind, state: State, durationMs: number | null, failure: { type: string | null, message: string | null } | null } | null, step:
            | { __typename: 'Handoff', reason: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'MemoryOperation', query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ModelCall', model: string | null, requestedToolNames: Array<string>, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'Retrieval', query: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null }> | null, failure: { type: string | null, message: string | null } | null }
            | { __typename: 'ToolCall', arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
           | null }> } }> } | null };

export type ServerSetupQueryVariables = Exact<{ [key: string]: never; }>;


export type ServerSetupQuery = { server: { version: string, grpcPort: number, hasTls: boolean, installCommand: string } };

export type CountedFragment = { count: number, query: string, since: string | null, until: string | null };

export type BySeverityFragment = { severity: Severity, episodes: { count: number, query: string, since: string | null, until: string | null } };

export type BucketFragment = { start: string, end: string, episodes: { count: number, query: string, since: string | null, until: string | null }, severities: Array<{ severity: Severity, episodes: { count: number, query: string, since: string | null, until: string | null } }> };

export type OverviewQueryVariables = Exact<{
  filter?: EpisodeFilter | null | undefined;
  timeZone?: string | null | undefined;
  utcOffsetMinutes?: number | null | undefined;
  rows?: number | null | undefined;
}>;


export type OverviewQuery = { stats: { steps: number, knownTokens: number | null, knownCostUsd: number | null, medianDurationMs: number | null, p95DurationMs: number | null, episodes: { count: number, query: string, since: string | null, until: string | null }, flagged: { count: number, query: string, since: string | null, until: string | null }, withErrors: { count: number, query: string, since: string | null, until: string | null }, withGaps: { count: number, query: string, since: string | null, until: string | null }, unknownTokens: { count: number, query: string, since: string | null, until: string | null }, unknownCost: { count: number, query: string, since: string | null, until: string | null }, undated: { count: number, query: string, since: string | null, until: string | null }, timed: { count: number, query: string, since: string | null, until: string | null }, statuses: Array<{ status: EpisodeStatus, episodes: { count: number, query: string, since: string | null, until: string | null } }>, severities: Array<{ severity: Severity, episodes: { count: number, query: string, since: string | null, until: string | null } }>, timeline: Array<{ start: string, end: string, episodes: { count: number, query: string, since: string | null, until: string | null }, severities: Array<{ severity: Severity, episodes: { count: number, query: string, since: string | null, until: string | null } }> }>, detectors: Array<{ name: string, findings: number, episodes: { count: number, query: string, since: string | null, until: string | null } }>, tools: Array<{ name: string, calls: number, failedCalls: number, callsWithoutOutcome: number, failureRate: number | null, episodes: { count: number, query: string, since: string | null, until: string | null }, failed: { count: number, query: string, since: string | null, until: string | null } }>, agents: Array<{ name: string, episodes: { count: number, query: string, since: string | null, until: string | null }, failed: { count: number, query: string, since: string | null, until: string | null }, flagged: { count: number, query: string, since: string | null, until: string | null } }>, models: Array<{ name: string, calls: number, inputTokens: number | null, outputTokens: number | null, callsWithoutUsage: number, knownCostUsd: number | null, callsWithoutCost: number, medianLatencyMs: number | null, p95LatencyMs: number | null, episodes: { count: number, query: string, since: string | null, until: string | null } }> } };

export type EntryFragment = { id: string, kind: TranscriptEntryKind, depth: number, notes: Array<string>, messages: Array<{ role: string, name: string | null, parts: Array<
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ReasoningPart', reasoning: string | null }
      | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
      | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
      | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
      | { __typename: 'UnparsedPart', label: string | null, raw: string }
    > }>, span: { id: string, displayName: string, kind: Kind, state: State, durationMs: number | null, failure: { type: string | null, message: string | null } | null } | null, step:
    | { __typename: 'Handoff', reason: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
    | { __typename: 'MemoryOperation', query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
    | { __typename: 'ModelCall', model: string | null, requestedToolNames: Array<string>, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
    | { __typename: 'Retrieval', query: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null }> | null, failure: { type: string | null, message: string | null } | null }
    | { __typename: 'ToolCall', arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
   | null };

export type TranscriptOutlineQueryVariables = Exact<{
  id: string;
}>;


export type TranscriptOutlineQuery = { episode: { transcript: { outline: unknown } } | null };

export type TranscriptEntriesQueryVariables = Exact<{
  id: string;
  offset: number;
  limit: number;
}>;


export type TranscriptEntriesQuery = { episode: { transcript: { entries: Array<{ id: string, kind: TranscriptEntryKind, depth: number, notes: Array<string>, messages: Array<{ role: string, name: string | null, parts: Array<
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ReasoningPart', reasoning: string | null }
            | { __typename: 'ToolRequestPart', name: string, callId: string | null, arguments: string | null, serverSide: boolean }
            | { __typename: 'ToolResultPart', toolName: string | null, callId: string | null, result: string | null, isError: boolean }
            | { __typename: 'MediaPart', modality: string | null, mimeType: string | null, base64: string | null, uri: string | null }
            | { __typename: 'UnparsedPart', label: string | null, raw: string }
          > }>, span: { id: string, displayName: string, kind: Kind, state: State, durationMs: number | null, failure: { type: string | null, message: string | null } | null } | null, step:
          | { __typename: 'Handoff', reason: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
          | { __typename: 'MemoryOperation', query: string | null, key: string | null, records: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
          | { __typename: 'ModelCall', model: string | null, requestedToolNames: Array<string>, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
          | { __typename: 'Retrieval', query: string | null, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, documents: Array<{ id: string | null, text: string | null }> | null, failure: { type: string | null, message: string | null } | null }
          | { __typename: 'ToolCall', arguments: string | null, result: string | null, inferred: boolean, step: number, kind: Kind, name: string, state: State, durationMs: number | null, warnings: Array<string>, failure: { type: string | null, message: string | null } | null }
         | null }> } } | null };

export class TypedDocumentString<TResult, TVariables>
  extends String
  implements DocumentTypeDecoration<TResult, TVariables>
{
  __apiType?: NonNullable<DocumentTypeDecoration<TResult, TVariables>['__apiType']>;
  private value: string;
  public __meta__?: Record<string, any> | undefined;

  constructor(value: string, __meta__?: Record<string, any> | undefined) {
    super(value);
    this.value = value;
    this.__meta__ = __meta__;
  }

  override toString(): string & DocumentTypeDecoration<TResult, TVariables> {
    return this.value;
  }
}
export const TokensFragmentDoc = new TypedDocumentString(`
    fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}
    `, {"fragmentName":"Tokens"}) as unknown as TypedDocumentString<TokensFragment, unknown>;
export const SummaryFragmentDoc = new TypedDocumentString(`
    fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
    fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`, {"fragmentName":"Summary"}) as unknown as TypedDocumentString<SummaryFragment, unknown>;
export const RivalFragmentDoc = new TypedDocumentString(`
    fragment Rival on Episode {
  ...Summary
  severity
  verdict
}
    fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`, {"fragmentName":"Rival"}) as unknown as TypedDocumentString<RivalFragment, unknown>;
export const ComparedRunFragmentDoc = new TypedDocumentString(`
    fragment ComparedRun on ComparedRun {
  input
  fork {
    origin
    step
    edit
  }
  episode {
    ...Rival
  }
}
    fragment Rival on Episode {
  ...Summary
  severity
  verdict
}
fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`, {"fragmentName":"ComparedRun"}) as unknown as TypedDocumentString<ComparedRunFragment, unknown>;
export const WordsFragmentDoc = new TypedDocumentString(`
    fragment Words on Words {
  edit
  text
}
    `, {"fragmentName":"Words"}) as unknown as TypedDocumentString<WordsFragment, unknown>;
export const ComparedValueFragmentDoc = new TypedDocumentString(`
    fragment ComparedValue on ComparedValue {
  field
  grade
  a
  b
  spotCount
  spots(limit: 12) {
    path
    grade
    a
    b
  }
  words {
    ...Words
  }
}
    fragment Words on Words {
  edit
  text
}`, {"fragmentName":"ComparedValue"}) as unknown as TypedDocumentString<ComparedValueFragment, unknown>;
export const FindingFragmentDoc = new TypedDocumentString(`
    fragment Finding on Finding {
  detector
  severity
  confidence
  message
  step
  evidence {
    step
    quote
  }
}
    `, {"fragmentName":"Finding"}) as unknown as TypedDocumentString<FindingFragment, unknown>;
export const ForkedCallFragmentDoc = new TypedDocumentString(`
    fragment ForkedCall on ModelCall {
  model
  input {
    role
    parts {
      __typename
      ... on TextPart {
        text
      }
      ... on ToolResultPart {
        toolName
        result
      }
    }
  }
}
    `, {"fragmentName":"ForkedCall"}) as unknown as TypedDocumentString<ForkedCallFragment, unknown>;
export const FailureFragmentDoc = new TypedDocumentString(`
    fragment Failure on Failure {
  type
  message
  stackTrace
}
    `, {"fragmentName":"Failure"}) as unknown as TypedDocumentString<FailureFragment, unknown>;
export const MessageFragmentDoc = new TypedDocumentString(`
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
    `, {"fragmentName":"Message"}) as unknown as TypedDocumentString<MessageFragment, unknown>;
export const AnsweredFragmentDoc = new TypedDocumentString(`
    fragment Answered on ModelCall {
  model
  costUsd
  durationMs
  failure {
    ...Failure
  }
  output {
    ...Message
  }
}
    fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`, {"fragmentName":"Answered"}) as unknown as TypedDocumentString<AnsweredFragment, unknown>;
export const ForkedStepFragmentDoc = new TypedDocumentString(`
    fragment ForkedStep on Step {
  __typename
  step
  kind
  name
  ... on ModelCall {
    ...ForkedCall
    ...Answered
  }
  ... on ToolCall {
    inferred
    result
    requestedBy {
      ...ForkedCall
    }
  }
  ... on Retrieval {
    documents {
      id
      text
      score
      metadata
    }
  }
}
    fragment ForkedCall on ModelCall {
  model
  input {
    role
    parts {
      __typename
      ... on TextPart {
        text
      }
      ... on ToolResultPart {
        toolName
        result
      }
    }
  }
}
fragment Answered on ModelCall {
  model
  costUsd
  durationMs
  failure {
    ...Failure
  }
  output {
    ...Message
  }
}
fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`, {"fragmentName":"ForkedStep"}) as unknown as TypedDocumentString<ForkedStepFragment, unknown>;
export const PairFragmentDoc = new TypedDocumentString(`
    fragment Pair on Attribute {
  key
  value
}
    `, {"fragmentName":"Pair"}) as unknown as TypedDocumentString<PairFragment, unknown>;
export const LogFragmentDoc = new TypedDocumentString(`
    fragment Log on LogRecord {
  eventName
  time
  severity
  body
  attributes {
    ...Pair
  }
}
    fragment Pair on Attribute {
  key
  value
}`, {"fragmentName":"Log"}) as unknown as TypedDocumentString<LogFragment, unknown>;
export const SpanFragmentDoc = new TypedDocumentString(`
    fragment Span on Span {
  id
  parentId
  name
  displayName
  nodeId
  kind
  otelKind
  service
  startedAt
  durationMs
  state
  failure {
    ...Failure
  }
  input
  output
  warnings
  scope {
    name
    version
  }
  events {
    name
  }
  logs {
    eventName
  }
  links {
    traceId
    spanId
    attributes {
      ...Pair
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}
fragment Failure on Failure {
  type
  message
  stackTrace
}`, {"fragmentName":"Span"}) as unknown as TypedDocumentString<SpanFragment, unknown>;
export const DifferenceFragmentDoc = new TypedDocumentString(`
    fragment Difference on ContextDifference {
  name
  change
  before
  after
  words {
    ...Words
  }
}
    fragment Words on Words {
  edit
  text
}`, {"fragmentName":"Difference"}) as unknown as TypedDocumentString<DifferenceFragment, unknown>;
export const RunFragmentDoc = new TypedDocumentString(`
    fragment Run on MessageRun {
  change
  count
  role
  position
  earlierPosition
  words {
    ...Words
  }
}
    fragment Words on Words {
  edit
  text
}`, {"fragmentName":"Run"}) as unknown as TypedDocumentString<RunFragment, unknown>;
export const DiffFragmentDoc = new TypedDocumentString(`
    fragment Diff on ContextDiff {
  headline
  previousStep
  earlierStep
  instructionCount
  historyIsHeld
  removedCount
  rewrittenCount
  unknowns
  runCount
  instructions {
    change
    words {
      ...Words
    }
  }
  model {
    ...Difference
  }
  tools {
    ...Difference
  }
  settings {
    ...Difference
  }
  runs(limit: 40) {
    ...Run
  }
  added: runs(changes: [ADDED], limit: 10) {
    position
    messages(limit: 6, fromEnd: true) {
      ...Message
    }
  }
  removed: runs(changes: [REMOVED], limit: 3) {
    earlierPosition
    messages(limit: 3) {
      ...Message
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Words on Words {
  edit
  text
}
fragment Difference on ContextDifference {
  name
  change
  before
  after
  words {
    ...Words
  }
}
fragment Run on MessageRun {
  change
  count
  role
  position
  earlierPosition
  words {
    ...Words
  }
}`, {"fragmentName":"Diff"}) as unknown as TypedDocumentString<DiffFragment, unknown>;
export const StepFragmentDoc = new TypedDocumentString(`
    fragment Step on Step {
  __typename
  step
  kind
  name
  agent
  nodeId
  startedAt
  durationMs
  state
  replayed
  warnings
  failure {
    ...Failure
  }
  spans {
    ...Span
  }
  ... on ModelCall {
    model
    responseModel
    provider
    responseId
    costUsd
    finishReasons
    timeToFirstTokenMs
    usage {
      ...Tokens
    }
    inputCount
    contextDiff {
      ...Diff
    }
    output {
      ...Message
    }
    toolCalls {
      step
      name
      callId
      state
    }
    toolDefinitions {
      name
      description
      parameters
    }
    settings {
      ...Pair
    }
  }
  ... on ToolCall {
    callId
    description
    arguments
    result
    inferred
    requestedBy {
      step
      name
    }
  }
  ... on Handoff {
    fromAgent
    toAgent
    reason
    requestedBy {
      step
      name
    }
  }
  ... on Retrieval {
    query
    dataSource
    documents {
      id
      text
      score
      metadata
    }
  }
  ... on MemoryOperation {
    operation
    store
    query
    key
    records
  }
}
    fragment Pair on Attribute {
  key
  value
}
fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Span on Span {
  id
  parentId
  name
  displayName
  nodeId
  kind
  otelKind
  service
  startedAt
  durationMs
  state
  failure {
    ...Failure
  }
  input
  output
  warnings
  scope {
    name
    version
  }
  events {
    name
  }
  logs {
    eventName
  }
  links {
    traceId
    spanId
    attributes {
      ...Pair
    }
  }
}
fragment Words on Words {
  edit
  text
}
fragment Difference on ContextDifference {
  name
  change
  before
  after
  words {
    ...Words
  }
}
fragment Run on MessageRun {
  change
  count
  role
  position
  earlierPosition
  words {
    ...Words
  }
}
fragment Diff on ContextDiff {
  headline
  previousStep
  earlierStep
  instructionCount
  historyIsHeld
  removedCount
  rewrittenCount
  unknowns
  runCount
  instructions {
    change
    words {
      ...Words
    }
  }
  model {
    ...Difference
  }
  tools {
    ...Difference
  }
  settings {
    ...Difference
  }
  runs(limit: 40) {
    ...Run
  }
  added: runs(changes: [ADDED], limit: 10) {
    position
    messages(limit: 6, fromEnd: true) {
      ...Message
    }
  }
  removed: runs(changes: [REMOVED], limit: 3) {
    earlierPosition
    messages(limit: 3) {
      ...Message
    }
  }
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`, {"fragmentName":"Step"}) as unknown as TypedDocumentString<StepFragment, unknown>;
export const ListRowFragmentDoc = new TypedDocumentString(`
    fragment ListRow on Episode {
  ...Summary
  forkOf
  verdict
  noteCount
  findings: findingsIfReady {
    severity
    findingCount
    analysisGaps
    topFinding {
      detector
      message
      step
    }
  }
  lastStep {
    step
    kind
    name
    state
    preview
  }
  match {
    step
    spanId
    place
    snippet {
      before
      match
      after
    }
  }
}
    fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`, {"fragmentName":"ListRow"}) as unknown as TypedDocumentString<ListRowFragment, unknown>;
export const NoteFragmentDoc = new TypedDocumentString(`
    fragment Note on Note {
  id
  text
  step
  spanId
  createdAt
  editedAt
}
    `, {"fragmentName":"Note"}) as unknown as TypedDocumentString<NoteFragment, unknown>;
export const AppearanceFragmentDoc = new TypedDocumentString(`
    fragment Appearance on Appearance {
  step
  spanId
  place
  snippet {
    before
    match
    after
  }
}
    `, {"fragmentName":"Appearance"}) as unknown as TypedDocumentString<AppearanceFragment, unknown>;
export const SessionStateFragmentDoc = new TypedDocumentString(`
    fragment SessionState on Session {
  episodeCount
  stepCount
  durationMs
  states: turns(offset: $offset, limit: $limit) {
    episode {
      id
      status
      spanCount
      warningCount
    }
  }
}
    `, {"fragmentName":"SessionState"}) as unknown as TypedDocumentString<SessionStateFragment, unknown>;
export const CountedFragmentDoc = new TypedDocumentString(`
    fragment Counted on EpisodeCount {
  count
  query
  since
  until
}
    `, {"fragmentName":"Counted"}) as unknown as TypedDocumentString<CountedFragment, unknown>;
export const BySeverityFragmentDoc = new TypedDocumentString(`
    fragment BySeverity on SeverityCount {
  severity
  episodes {
    ...Counted
  }
}
    fragment Counted on EpisodeCount {
  count
  query
  since
  until
}`, {"fragmentName":"BySeverity"}) as unknown as TypedDocumentString<BySeverityFragment, unknown>;
export const BucketFragmentDoc = new TypedDocumentString(`
    fragment Bucket on TimeBucket {
  start
  end
  episodes {
    ...Counted
  }
  severities {
    ...BySeverity
  }
}
    fragment Counted on EpisodeCount {
  count
  query
  since
  until
}
fragment BySeverity on SeverityCount {
  severity
  episodes {
    ...Counted
  }
}`, {"fragmentName":"Bucket"}) as unknown as TypedDocumentString<BucketFragment, unknown>;
export const EntryFragmentDoc = new TypedDocumentString(`
    fragment Entry on TranscriptEntry {
  id
  kind
  depth
  notes
  messages {
    ...Message
  }
  span {
    id
    displayName
    kind
    state
    durationMs
    failure {
      type
      message
    }
  }
  step {
    __typename
    step
    kind
    name
    state
    durationMs
    warnings
    failure {
      type
      message
    }
    ... on ModelCall {
      model
      requestedToolNames
    }
    ... on ToolCall {
      arguments
      result
      inferred
    }
    ... on Handoff {
      reason
    }
    ... on Retrieval {
      query
      documents {
        id
        text
      }
    }
    ... on MemoryOperation {
      query
      key
      records
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`, {"fragmentName":"Entry"}) as unknown as TypedDocumentString<EntryFragment, unknown>;
export const ShareEpisodeDocument = new TypedDocumentString(`
    mutation ShareEpisode($id: ID!, $seconds: Int!) {
  shareEpisode(episode: $id, seconds: $seconds) {
    origin
    path
    embedPath
    expiresAt
  }
}
    `) as unknown as TypedDocumentString<ShareEpisodeMutation, ShareEpisodeMutationVariables>;
export const EpisodeCallsDocument = new TypedDocumentString(`
    query EpisodeCalls($id: ID!) {
  episode(id: $id) {
    callPoints
  }
}
    `) as unknown as TypedDocumentString<EpisodeCallsQuery, EpisodeCallsQueryVariables>;
export const ComparisonDocument = new TypedDocumentString(`
    query Comparison($a: ID!, $b: ID!, $match: ComparisonMatch!) {
  comparison(a: $a, b: $b, match: $match) {
    a {
      ...ComparedRun
    }
    b {
      ...ComparedRun
    }
    matches
    summary
    difference {
      tokens
      costUsd
      durationMs
    }
    substitutions {
      a
      b
    }
    firstDivergence
    firstActionDivergence
    firstWriteDivergence
    endings {
      ...ComparedValue
    }
    gaps
    rows
  }
}
    fragment Rival on Episode {
  ...Summary
  severity
  verdict
}
fragment ComparedRun on ComparedRun {
  input
  fork {
    origin
    step
    edit
  }
  episode {
    ...Rival
  }
}
fragment ComparedValue on ComparedValue {
  field
  grade
  a
  b
  spotCount
  spots(limit: 12) {
    path
    grade
    a
    b
  }
  words {
    ...Words
  }
}
fragment Words on Words {
  edit
  text
}
fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`) as unknown as TypedDocumentString<ComparisonQuery, ComparisonQueryVariables>;
export const ComparedValuesDocument = new TypedDocumentString(`
    query ComparedValues($a: ID!, $b: ID!, $match: ComparisonMatch!, $stepA: Int, $stepB: Int) {
  comparison(a: $a, b: $b, match: $match) {
    values(a: $stepA, b: $stepB) {
      ...ComparedValue
    }
  }
}
    fragment ComparedValue on ComparedValue {
  field
  grade
  a
  b
  spotCount
  spots(limit: 12) {
    path
    grade
    a
    b
  }
  words {
    ...Words
  }
}
fragment Words on Words {
  edit
  text
}`) as unknown as TypedDocumentString<ComparedValuesQuery, ComparedValuesQueryVariables>;
export const SuggestedComparisonsDocument = new TypedDocumentString(`
    query SuggestedComparisons($id: ID!) {
  suggestedComparisons(episode: $id) {
    reason
    similarity
    episode {
      ...Rival
    }
  }
}
    fragment Rival on Episode {
  ...Summary
  severity
  verdict
}
fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`) as unknown as TypedDocumentString<SuggestedComparisonsQuery, SuggestedComparisonsQueryVariables>;
export const RivalsDocument = new TypedDocumentString(`
    query Rivals($search: String!) {
  episodes(filter: {query: $search}, first: 9) {
    nodes {
      ...Rival
    }
  }
}
    fragment Rival on Episode {
  ...Summary
  severity
  verdict
}
fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`) as unknown as TypedDocumentString<RivalsQuery, RivalsQueryVariables>;
export const EpisodeSummaryDocument = new TypedDocumentString(`
    query EpisodeSummary($id: ID!) {
  episode(id: $id) {
    ...Summary
  }
}
    fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`) as unknown as TypedDocumentString<EpisodeSummaryQuery, EpisodeSummaryQueryVariables>;
export const EpisodeOutlineDocument = new TypedDocumentString(`
    query EpisodeOutline($id: ID!) {
  episode(id: $id) {
    status
    spanCount
    waterfall
    warnings
    metadata {
      ...Pair
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}`) as unknown as TypedDocumentString<EpisodeOutlineQuery, EpisodeOutlineQueryVariables>;
export const EpisodeEndsDocument = new TypedDocumentString(`
    query EpisodeEnds($id: ID!, $rootId: ID!, $lastCall: Int!, $hasCall: Boolean!) {
  episode(id: $id) {
    span(id: $rootId) {
      output
    }
    step(number: $lastCall) @include(if: $hasCall) {
      __typename
      ... on ModelCall {
        step
        output {
          ...Message
        }
      }
    }
    strayLogs {
      ...Log
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}
fragment Log on LogRecord {
  eventName
  time
  severity
  body
  attributes {
    ...Pair
  }
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`) as unknown as TypedDocumentString<EpisodeEndsQuery, EpisodeEndsQueryVariables>;
export const EpisodeFindDocument = new TypedDocumentString(`
    query EpisodeFind($id: ID!, $text: String!) {
  episode(id: $id) {
    find(text: $text) {
      totalCount
      matches {
        step
        spanId
      }
    }
  }
}
    `) as unknown as TypedDocumentString<EpisodeFindQuery, EpisodeFindQueryVariables>;
export const EpisodeReelDocument = new TypedDocumentString(`
    query EpisodeReel($id: ID!) {
  reel(ids: [$id])
}
    `) as unknown as TypedDocumentString<EpisodeReelQuery, EpisodeReelQueryVariables>;
export const EpisodeHtmlPageDocument = new TypedDocumentString(`
    query EpisodeHtmlPage($id: ID!) {
  htmlPage(ids: [$id])
}
    `) as unknown as TypedDocumentString<EpisodeHtmlPageQuery, EpisodeHtmlPageQueryVariables>;
export const EpisodeFindingsDocument = new TypedDocumentString(`
    query EpisodeFindings($id: ID!) {
  episode(id: $id) {
    severity
    replayPoint
    analysisGaps
    findings {
      ...Finding
    }
  }
}
    fragment Finding on Finding {
  detector
  severity
  confidence
  message
  step
  evidence {
    step
    quote
  }
}`) as unknown as TypedDocumentString<EpisodeFindingsQuery, EpisodeFindingsQueryVariables>;
export const EpisodeFlowDocument = new TypedDocumentString(`
    query EpisodeFlow($id: ID!) {
  episode(id: $id) {
    flow {
      nodes {
        id
        kind
        name
        parent
        count
        steps
        spanIds
        errorCount
        unfinishedCount
        findingCount
        severity
      }
      edges {
        source
        target
        kind
        count
      }
      warnings
    }
  }
}
    `) as unknown as TypedDocumentString<EpisodeFlowQuery, EpisodeFlowQueryVariables>;
export const ReplayGradeDocument = new TypedDocumentString(`
    query ReplayGrade($id: ID!) {
  episode(id: $id) {
    replay {
      grade
      reasons
    }
  }
}
    `) as unknown as TypedDocumentString<ReplayGradeQuery, ReplayGradeQueryVariables>;
export const ForksDocument = new TypedDocumentString(`
    query Forks($query: String!, $first: Int!) {
  episodes(filter: {query: $query}, first: $first) {
    totalCount
    nodes {
      id
      status
      startedAt
      metadata {
        ...Pair
      }
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}`) as unknown as TypedDocumentString<ForksQuery, ForksQueryVariables>;
export const ForkStepDocument = new TypedDocumentString(`
    query ForkStep($id: ID!, $number: Int!) {
  episode(id: $id) {
    step(number: $number) {
      ...ForkedStep
    }
  }
}
    fragment ForkedCall on ModelCall {
  model
  input {
    role
    parts {
      __typename
      ... on TextPart {
        text
      }
      ... on ToolResultPart {
        toolName
        result
      }
    }
  }
}
fragment Answered on ModelCall {
  model
  costUsd
  durationMs
  failure {
    ...Failure
  }
  output {
    ...Message
  }
}
fragment ForkedStep on Step {
  __typename
  step
  kind
  name
  ... on ModelCall {
    ...ForkedCall
    ...Answered
  }
  ... on ToolCall {
    inferred
    result
    requestedBy {
      ...ForkedCall
    }
  }
  ... on Retrieval {
    documents {
      id
      text
      score
      metadata
    }
  }
}
fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`) as unknown as TypedDocumentString<ForkStepQuery, ForkStepQueryVariables>;
export const ResendUpstreamsDocument = new TypedDocumentString(`
    query ResendUpstreams {
  resendUpstreams {
    name
    api
    problem
  }
}
    `) as unknown as TypedDocumentString<ResendUpstreamsQuery, ResendUpstreamsQueryVariables>;
export const ResendCaveatsDocument = new TypedDocumentString(`
    query ResendCaveats($id: ID!, $step: Int!, $upstream: String!) {
  resendCaveats(episode: $id, step: $step, upstream: $upstream)
}
    `) as unknown as TypedDocumentString<ResendCaveatsQuery, ResendCaveatsQueryVariables>;
export const ResendDocument = new TypedDocumentString(`
    mutation Resend($id: ID!, $step: Int!, $upstream: String!, $edits: ResendEdits) {
  resendModelCall(episode: $id, step: $step, upstream: $upstream, edits: $edits) {
    id
    modelCalls {
      ...Answered
    }
  }
}
    fragment Answered on ModelCall {
  model
  costUsd
  durationMs
  failure {
    ...Failure
  }
  output {
    ...Message
  }
}
fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`) as unknown as TypedDocumentString<ResendMutation, ResendMutationVariables>;
export const InspectDocument = new TypedDocumentString(`
    query Inspect($id: ID!, $isStep: Boolean!, $number: Int!, $spanId: ID!) {
  episode(id: $id) {
    step(number: $number) @include(if: $isStep) {
      ...Step
    }
    span(id: $spanId) @skip(if: $isStep) {
      ...Span
      step {
        ...Step
      }
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}
fragment Failure on Failure {
  type
  message
  stackTrace
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Span on Span {
  id
  parentId
  name
  displayName
  nodeId
  kind
  otelKind
  service
  startedAt
  durationMs
  state
  failure {
    ...Failure
  }
  input
  output
  warnings
  scope {
    name
    version
  }
  events {
    name
  }
  logs {
    eventName
  }
  links {
    traceId
    spanId
    attributes {
      ...Pair
    }
  }
}
fragment Words on Words {
  edit
  text
}
fragment Difference on ContextDifference {
  name
  change
  before
  after
  words {
    ...Words
  }
}
fragment Run on MessageRun {
  change
  count
  role
  position
  earlierPosition
  words {
    ...Words
  }
}
fragment Diff on ContextDiff {
  headline
  previousStep
  earlierStep
  instructionCount
  historyIsHeld
  removedCount
  rewrittenCount
  unknowns
  runCount
  instructions {
    change
    words {
      ...Words
    }
  }
  model {
    ...Difference
  }
  tools {
    ...Difference
  }
  settings {
    ...Difference
  }
  runs(limit: 40) {
    ...Run
  }
  added: runs(changes: [ADDED], limit: 10) {
    position
    messages(limit: 6, fromEnd: true) {
      ...Message
    }
  }
  removed: runs(changes: [REMOVED], limit: 3) {
    earlierPosition
    messages(limit: 3) {
      ...Message
    }
  }
}
fragment Step on Step {
  __typename
  step
  kind
  name
  agent
  nodeId
  startedAt
  durationMs
  state
  replayed
  warnings
  failure {
    ...Failure
  }
  spans {
    ...Span
  }
  ... on ModelCall {
    model
    responseModel
    provider
    responseId
    costUsd
    finishReasons
    timeToFirstTokenMs
    usage {
      ...Tokens
    }
    inputCount
    contextDiff {
      ...Diff
    }
    output {
      ...Message
    }
    toolCalls {
      step
      name
      callId
      state
    }
    toolDefinitions {
      name
      description
      parameters
    }
    settings {
      ...Pair
    }
  }
  ... on ToolCall {
    callId
    description
    arguments
    result
    inferred
    requestedBy {
      step
      name
    }
  }
  ... on Handoff {
    fromAgent
    toAgent
    reason
    requestedBy {
      step
      name
    }
  }
  ... on Retrieval {
    query
    dataSource
    documents {
      id
      text
      score
      metadata
    }
  }
  ... on MemoryOperation {
    operation
    store
    query
    key
    records
  }
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}`) as unknown as TypedDocumentString<InspectQuery, InspectQueryVariables>;
export const InputMessagesDocument = new TypedDocumentString(`
    query InputMessages($id: ID!, $number: Int!, $offset: Int!, $limit: Int!) {
  episode(id: $id) {
    step(number: $number) {
      __typename
      ... on ModelCall {
        input(offset: $offset, limit: $limit) {
          ...Message
        }
      }
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`) as unknown as TypedDocumentString<InputMessagesQuery, InputMessagesQueryVariables>;
export const InputEndsDocument = new TypedDocumentString(`
    query InputEnds($id: ID!, $number: Int!, $first: Int!, $restFrom: Int!) {
  episode(id: $id) {
    step(number: $number) {
      __typename
      ... on ModelCall {
        inputCount
        start: input(limit: $first) {
          ...Message
        }
        end: input(offset: $restFrom) {
          ...Message
        }
      }
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}`) as unknown as TypedDocumentString<InputEndsQuery, InputEndsQueryVariables>;
export const LaterRunsDocument = new TypedDocumentString(`
    query LaterRuns($id: ID!, $number: Int!, $offset: Int!, $limit: Int!) {
  episode(id: $id) {
    step(number: $number) {
      __typename
      ... on ModelCall {
        contextDiff {
          runs(offset: $offset, limit: $limit) {
            ...Run
          }
        }
      }
    }
  }
}
    fragment Words on Words {
  edit
  text
}
fragment Run on MessageRun {
  change
  count
  role
  position
  earlierPosition
  words {
    ...Words
  }
}`) as unknown as TypedDocumentString<LaterRunsQuery, LaterRunsQueryVariables>;
export const SpanAttributesDocument = new TypedDocumentString(`
    query SpanAttributes($id: ID!, $spanId: ID!) {
  episode(id: $id) {
    span(id: $spanId) {
      attributes {
        ...Pair
      }
      resource {
        ...Pair
      }
      scope {
        name
        version
        attributes {
          ...Pair
        }
      }
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}`) as unknown as TypedDocumentString<SpanAttributesQuery, SpanAttributesQueryVariables>;
export const SpanEventsDocument = new TypedDocumentString(`
    query SpanEvents($id: ID!, $spanId: ID!) {
  episode(id: $id) {
    span(id: $spanId) {
      events {
        name
        time
        attributes {
          ...Pair
        }
      }
      logs {
        ...Log
      }
    }
  }
}
    fragment Pair on Attribute {
  key
  value
}
fragment Log on LogRecord {
  eventName
  time
  severity
  body
  attributes {
    ...Pair
  }
}`) as unknown as TypedDocumentString<SpanEventsQuery, SpanEventsQueryVariables>;
export const SpanRawDocument = new TypedDocumentString(`
    query SpanRaw($id: ID!, $spanId: ID!) {
  episode(id: $id) {
    span(id: $spanId) {
      raw
    }
  }
}
    `) as unknown as TypedDocumentString<SpanRawQuery, SpanRawQueryVariables>;
export const PinDocument = new TypedDocumentString(`
    query Pin($id: ID!) {
  episode(id: $id) {
    isPinned
  }
}
    `) as unknown as TypedDocumentString<PinQuery, PinQueryVariables>;
export const SetPinnedDocument = new TypedDocumentString(`
    mutation SetPinned($id: ID!, $pinned: Boolean!) {
  setPinned(episodes: [$id], pinned: $pinned)
}
    `) as unknown as TypedDocumentString<SetPinnedMutation, SetPinnedMutationVariables>;
export const DeleteEpisodeDocument = new TypedDocumentString(`
    mutation DeleteEpisode($id: ID!, $dryRun: Boolean!) {
  deleteEpisodes(episodes: [$id], dryRun: $dryRun, wait: false) {
    pinnedCount
    relatedIds
  }
}
    `) as unknown as TypedDocumentString<DeleteEpisodeMutation, DeleteEpisodeMutationVariables>;
export const EpisodeListDocument = new TypedDocumentString(`
    query EpisodeList($filter: EpisodeFilter, $sort: EpisodeSort, $first: Int!, $after: String, $counted: Boolean! = true) {
  episodes(
    filter: $filter
    sort: $sort
    first: $first
    after: $after
    wait: false
  ) {
    pendingCount
    totalCount @include(if: $counted)
    pageInfo {
      hasNextPage
      endCursor
    }
    hints
    nodes {
      ...ListRow
    }
  }
}
    fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}
fragment ListRow on Episode {
  ...Summary
  forkOf
  verdict
  noteCount
  findings: findingsIfReady {
    severity
    findingCount
    analysisGaps
    topFinding {
      detector
      message
      step
    }
  }
  lastStep {
    step
    kind
    name
    state
    preview
  }
  match {
    step
    spanId
    place
    snippet {
      before
      match
      after
    }
  }
}`) as unknown as TypedDocumentString<EpisodeListQuery, EpisodeListQueryVariables>;
export const EpisodeCountDocument = new TypedDocumentString(`
    query EpisodeCount($filter: EpisodeFilter) {
  episodes(filter: $filter, first: 0, wait: false) {
    pendingCount
    totalCount
  }
}
    `) as unknown as TypedDocumentString<EpisodeCountQuery, EpisodeCountQueryVariables>;
export const SearchMistakeDocument = new TypedDocumentString(`
    query SearchMistake($query: String!) {
  searchMistake(query: $query)
}
    `) as unknown as TypedDocumentString<SearchMistakeQuery, SearchMistakeQueryVariables>;
export const SearchCompletionsDocument = new TypedDocumentString(`
    query SearchCompletions($query: String!) {
  searchCompletions(query: $query) {
    label
    query
    description
    episodeCount
  }
}
    `) as unknown as TypedDocumentString<SearchCompletionsQuery, SearchCompletionsQueryVariables>;
export const FilterChoicesDocument = new TypedDocumentString(`
    query FilterChoices {
  services(wait: false)
  models(wait: false)
  findings: searchCompletions(query: "finding:") {
    label
  }
}
    `) as unknown as TypedDocumentString<FilterChoicesQuery, FilterChoicesQueryVariables>;
export const EpisodesChangedDocument = new TypedDocumentString(`
    subscription EpisodesChanged($id: ID) {
  episodesChanged(id: $id) {
    truncated
  }
}
    `) as unknown as TypedDocumentString<EpisodesChangedSubscription, EpisodesChangedSubscriptionVariables>;
export const EpisodeMandatesDocument = new TypedDocumentString(`
    query EpisodeMandates($id: ID!) {
  episode(id: $id) {
    mandateAudit {
      problems
      mandates {
        name
        agent
        service
        sources
        isEnforced
        rules {
          kind
          text
          limit
          used
          result
          doubt
          hint
          breaches {
            step
            wasStopped
          }
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<EpisodeMandatesQuery, EpisodeMandatesQueryVariables>;
export const ContextMakeupDocument = new TypedDocumentString(`
    query ContextMakeup($id: ID!) {
  episode(id: $id) {
    contextMakeup
  }
}
    `) as unknown as TypedDocumentString<ContextMakeupQuery, ContextMakeupQueryVariables>;
export const MemoryStateDocument = new TypedDocumentString(`
    query MemoryState($id: ID!, $step: Int, $spanId: ID, $limit: Int!) {
  episode(id: $id) {
    memory(step: $step, spanId: $spanId) {
      records(limit: $limit) {
        store
        key
        value
        access
        step
        earlierValue
      }
      snapshots(limit: $limit) {
        spanId
        name
        value
        words {
          ...Words
        }
      }
    }
  }
}
    fragment Words on Words {
  edit
  text
}`) as unknown as TypedDocumentString<MemoryStateQuery, MemoryStateQueryVariables>;
export const LargestItemsDocument = new TypedDocumentString(`
    query LargestItems($id: ID!, $step: Int!) {
  episode(id: $id) {
    memory(step: $step) {
      largestItems(limit: 6) {
        filler
        name
        preview
        tokens
      }
    }
  }
}
    `) as unknown as TypedDocumentString<LargestItemsQuery, LargestItemsQueryVariables>;
export const NotesDocument = new TypedDocumentString(`
    query Notes($id: ID!) {
  episode(id: $id) {
    verdict
    notes {
      ...Note
    }
  }
}
    fragment Note on Note {
  id
  text
  step
  spanId
  createdAt
  editedAt
}`) as unknown as TypedDocumentString<NotesQuery, NotesQueryVariables>;
export const AddNoteDocument = new TypedDocumentString(`
    mutation AddNote($episode: ID!, $text: String!, $step: Int, $span: ID) {
  addNote(episode: $episode, text: $text, step: $step, span: $span) {
    id
  }
}
    `) as unknown as TypedDocumentString<AddNoteMutation, AddNoteMutationVariables>;
export const EditNoteDocument = new TypedDocumentString(`
    mutation EditNote($id: ID!, $text: String!) {
  editNote(id: $id, text: $text) {
    id
  }
}
    `) as unknown as TypedDocumentString<EditNoteMutation, EditNoteMutationVariables>;
export const DeleteNoteDocument = new TypedDocumentString(`
    mutation DeleteNote($id: ID!) {
  deleteNote(id: $id)
}
    `) as unknown as TypedDocumentString<DeleteNoteMutation, DeleteNoteMutationVariables>;
export const SetVerdictDocument = new TypedDocumentString(`
    mutation SetVerdict($episode: ID!, $verdict: Verdict) {
  setVerdict(episode: $episode, verdict: $verdict) {
    id
  }
}
    `) as unknown as TypedDocumentString<SetVerdictMutation, SetVerdictMutationVariables>;
export const ProvenanceDocument = new TypedDocumentString(`
    query Provenance($id: ID!, $value: String!, $limit: Int!) {
  episode(id: $id) {
    provenance(value: $value) {
      origin
      doubts
      useCount
      first {
        ...Appearance
      }
      uses(limit: $limit) {
        ...Appearance
      }
    }
  }
}
    fragment Appearance on Appearance {
  step
  spanId
  place
  snippet {
    before
    match
    after
  }
}`) as unknown as TypedDocumentString<ProvenanceQuery, ProvenanceQueryVariables>;
export const ContextSizesDocument = new TypedDocumentString(`
    query ContextSizes($id: ID!) {
  episode(id: $id) {
    contextSizes
  }
}
    `) as unknown as TypedDocumentString<ContextSizesQuery, ContextSizesQueryVariables>;
export const EpisodeSealDocument = new TypedDocumentString(`
    query EpisodeSeal($id: ID!) {
  episode(id: $id) {
    seal(cached: true) {
      state
      trusted
      summary
      checkedAt
      reelKeys
      untrustedKeys
      fault {
        change
        kind
        id
      }
      history {
        sealedAt
        key
        recordCount
      }
    }
  }
}
    `) as unknown as TypedDocumentString<EpisodeSealQuery, EpisodeSealQueryVariables>;
export const SessionStateDocument = new TypedDocumentString(`
    query SessionState($id: ID!, $offset: Int!, $limit: Int!) {
  session(id: $id) {
    ...SessionState
  }
}
    fragment SessionState on Session {
  episodeCount
  stepCount
  durationMs
  states: turns(offset: $offset, limit: $limit) {
    episode {
      id
      status
      spanCount
      warningCount
    }
  }
}`) as unknown as TypedDocumentString<SessionStateQuery, SessionStateQueryVariables>;
export const SessionDocument = new TypedDocumentString(`
    query Session($id: ID!, $offset: Int!, $limit: Int!, $head: Int!, $tail: Int!) {
  session(id: $id) {
    ...SessionState
    startedAt
    errorCount
    durationComplete
    usage {
      ...Tokens
    }
    usageComplete
    costUsd
    knownCostUsd
    turns(offset: $offset, limit: $limit) {
      number
      episode {
        ...Summary
        findings {
          ...Finding
        }
      }
      transcript {
        totalCount
        entries(limit: $head) {
          ...Entry
        }
        last(limit: $tail) {
          ...Entry
        }
      }
    }
  }
}
    fragment Finding on Finding {
  detector
  severity
  confidence
  message
  step
  evidence {
    step
    quote
  }
}
fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Summary on Episode {
  id
  name
  status
  sessionId
  userId
  services
  models
  startedAt
  durationMs
  firstInput
  usage {
    ...Tokens
  }
  usageComplete
  costUsd
  knownCostUsd
  spanCount
  stepCount
  errorCount
  warningCount
  isDemo
}
fragment Tokens on Usage {
  inputTokens
  cachedInputTokens
  cacheWriteTokens
  outputTokens
  reasoningTokens
}
fragment SessionState on Session {
  episodeCount
  stepCount
  durationMs
  states: turns(offset: $offset, limit: $limit) {
    episode {
      id
      status
      spanCount
      warningCount
    }
  }
}
fragment Entry on TranscriptEntry {
  id
  kind
  depth
  notes
  messages {
    ...Message
  }
  span {
    id
    displayName
    kind
    state
    durationMs
    failure {
      type
      message
    }
  }
  step {
    __typename
    step
    kind
    name
    state
    durationMs
    warnings
    failure {
      type
      message
    }
    ... on ModelCall {
      model
      requestedToolNames
    }
    ... on ToolCall {
      arguments
      result
      inferred
    }
    ... on Handoff {
      reason
    }
    ... on Retrieval {
      query
      documents {
        id
        text
      }
    }
    ... on MemoryOperation {
      query
      key
      records
    }
  }
}`) as unknown as TypedDocumentString<SessionQuery, SessionQueryVariables>;
export const TurnEntriesDocument = new TypedDocumentString(`
    query TurnEntries($id: ID!, $turn: Int!, $offset: Int!, $limit: Int!) {
  session(id: $id) {
    turns(offset: $turn, limit: 1) {
      transcript {
        entries(offset: $offset, limit: $limit) {
          ...Entry
        }
      }
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Entry on TranscriptEntry {
  id
  kind
  depth
  notes
  messages {
    ...Message
  }
  span {
    id
    displayName
    kind
    state
    durationMs
    failure {
      type
      message
    }
  }
  step {
    __typename
    step
    kind
    name
    state
    durationMs
    warnings
    failure {
      type
      message
    }
    ... on ModelCall {
      model
      requestedToolNames
    }
    ... on ToolCall {
      arguments
      result
      inferred
    }
    ... on Handoff {
      reason
    }
    ... on Retrieval {
      query
      documents {
        id
        text
      }
    }
    ... on MemoryOperation {
      query
      key
      records
    }
  }
}`) as unknown as TypedDocumentString<TurnEntriesQuery, TurnEntriesQueryVariables>;
export const ServerSetupDocument = new TypedDocumentString(`
    query ServerSetup {
  server {
    version
    grpcPort
    hasTls
    installCommand
  }
}
    `) as unknown as TypedDocumentString<ServerSetupQuery, ServerSetupQueryVariables>;
export const OverviewDocument = new TypedDocumentString(`
    query Overview($filter: EpisodeFilter, $timeZone: String, $utcOffsetMinutes: Int, $rows: Int) {
  stats(filter: $filter, timeZone: $timeZone, utcOffsetMinutes: $utcOffsetMinutes) {
    episodes {
      ...Counted
    }
    flagged {
      ...Counted
    }
    withErrors {
      ...Counted
    }
    withGaps {
      ...Counted
    }
    unknownTokens {
      ...Counted
    }
    unknownCost {
      ...Counted
    }
    steps
    knownTokens
    knownCostUsd
    medianDurationMs
    p95DurationMs
    undated {
      ...Counted
    }
    timed {
      ...Counted
    }
    statuses {
      status
      episodes {
        ...Counted
      }
    }
    severities {
      ...BySeverity
    }
    timeline {
      ...Bucket
    }
    detectors {
      name
      findings
      episodes {
        ...Counted
      }
    }
    tools(limit: $rows) {
      name
      calls
      failedCalls
      callsWithoutOutcome
      failureRate
      episodes {
        ...Counted
      }
      failed {
        ...Counted
      }
    }
    agents(limit: $rows) {
      name
      episodes {
        ...Counted
      }
      failed {
        ...Counted
      }
      flagged {
        ...Counted
      }
    }
    models(limit: $rows) {
      name
      calls
      inputTokens
      outputTokens
      callsWithoutUsage
      knownCostUsd
      callsWithoutCost
      medianLatencyMs
      p95LatencyMs
      episodes {
        ...Counted
      }
    }
  }
}
    fragment Counted on EpisodeCount {
  count
  query
  since
  until
}
fragment BySeverity on SeverityCount {
  severity
  episodes {
    ...Counted
  }
}
fragment Bucket on TimeBucket {
  start
  end
  episodes {
    ...Counted
  }
  severities {
    ...BySeverity
  }
}`) as unknown as TypedDocumentString<OverviewQuery, OverviewQueryVariables>;
export const TranscriptOutlineDocument = new TypedDocumentString(`
    query TranscriptOutline($id: ID!) {
  episode(id: $id) {
    transcript {
      outline
    }
  }
}
    `) as unknown as TypedDocumentString<TranscriptOutlineQuery, TranscriptOutlineQueryVariables>;
export const TranscriptEntriesDocument = new TypedDocumentString(`
    query TranscriptEntries($id: ID!, $offset: Int!, $limit: Int!) {
  episode(id: $id) {
    transcript {
      entries(offset: $offset, limit: $limit) {
        ...Entry
      }
    }
  }
}
    fragment Message on Message {
  role
  name
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      reasoning
    }
    ... on ToolRequestPart {
      name
      callId
      arguments
      serverSide
    }
    ... on ToolResultPart {
      toolName
      callId
      result
      isError
    }
    ... on MediaPart {
      modality
      mimeType
      base64
      uri
    }
    ... on UnparsedPart {
      label
      raw
    }
  }
}
fragment Entry on TranscriptEntry {
  id
  kind
  depth
  notes
  messages {
    ...Message
  }
  span {
    id
    displayName
    kind
    state
    durationMs
    failure {
      type
      message
    }
  }
  step {
    __typename
    step
    kind
    name
    state
    durationMs
    warnings
    failure {
      type
      message
    }
    ... on ModelCall {
      model
      requestedToolNames
    }
    ... on ToolCall {
      arguments
      result
      inferred
    }
    ... on Handoff {
      reason
    }
    ... on Retrieval {
      query
      documents {
        id
        text
      }
    }
    ... on MemoryOperation {
      query
      key
      records
    }
  }
}`) as unknown as TypedDocumentString<TranscriptEntriesQuery, TranscriptEntriesQueryVariables>;
