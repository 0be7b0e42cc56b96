import type { components } from "./schema";

type Schemas = components["schemas"];

export type AgentDetail = Schemas["AgentDetail"];
export type AgentSummary = Schemas["AgentSummary"];
export type Card = Schemas["Card"];
export type FleetEvent = Schemas["Event"];
export type Manifest = Schemas["Manifest"];
export type Session = Schemas["Session"];
