import type { components } from "./schema";

export type Schemas = components["schemas"];

export type AgentDetail = Schemas["AgentDetail"];
export type AgentSummary = Schemas["AgentSummary"];
export type Card = Schemas["Card"];
export type CardView = Schemas["CardView"];
export type FleetEvent = Schemas["Event"];
export type Flow = Schemas["FlowView"];
export type FlowProblem = Schemas["FlowProblem"];
export type FlowSummary = Schemas["FlowSummary"];
export type Hit = Schemas["Hit"];
export type LibraryAgent = Schemas["LibraryAgent"];
export type Manifest = Schemas["Manifest"];
export type Pause = Schemas["Pause"];
export type Session = Schemas["Session"];
export type SkillSummary = Schemas["SkillSummary"];
export type StepRecord = Schemas["StepRecord"];
