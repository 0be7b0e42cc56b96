id: copywriter
name: Copywriter
emoji: 🖋️
description: Simulated. Writes product pages, and is close to its budget.
tags: [simulated]
owner: growth@example.com
type: content-product
role: specialist
team: growth
org: {title: Copywriter, reportsTo: growth-lead}
capabilities: [writing]
authority:
  maxAutonomousDollars: 0
  maxRiskTier: low
model: simulated-small
endpoints: {chat: "$SIMULATOR/agents/copywriter"}
runtime: {estimateUsd: 0.01}
budget: {usdPerDay: 10}
