id: stock-index
name: Stock Index
emoji: 📦
description: Simulated. Knows what is on the shelves, and when it can be there.
tags: [simulated]
owner: platform@example.com
type: shared-service
role: specialist
team: platform
org: {title: Inventory Service, reportsTo: platform-lead}
capabilities: [inventory, search]
authority:
  maxAutonomousDollars: -1
  maxRiskTier: low
model: simulated-small
endpoints: {chat: "$SIMULATOR/agents/stock-index"}
runtime: {estimateUsd: 0.01}
allowedTools: [warehouse.*]
sla: {uptimeTarget: 99.5, responseTimeMs: 5000, criticalDependencies: [triage]}
