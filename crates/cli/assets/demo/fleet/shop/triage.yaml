id: triage
name: Triage
emoji: 📨
description: Simulated. Reads what customers write, and finds who can help.
tags: [simulated]
owner: support@example.com
type: revenue-product
role: specialist
team: support
org: {title: First Line, reportsTo: support-lead}
capabilities: [triage]
authority:
  maxAutonomousDollars: 50
  maxRiskTier: medium
model: simulated-small
endpoints: {chat: "$SIMULATOR/agents/triage"}
runtime: {estimateUsd: 0.01}
delegates: [refunds, stock-index, translator]
allowedTools: [orders.look_up]
sla: {uptimeTarget: 99, responseTimeMs: 5000, criticalDependencies: []}
