id: refunds
name: Refunds
emoji: 💸
description: Simulated. Refunds orders that are lost or damaged.
tags: [simulated]
owner: support@example.com
type: revenue-product
role: specialist
team: support
org: {title: Refunds Clerk, reportsTo: support-lead}
capabilities: [refunds]
authority:
  maxAutonomousDollars: 75
  maxRiskTier: medium
  cannotModify: [price-list]
model: simulated-small
endpoints: {chat: "$SIMULATOR/agents/refunds"}
runtime: {estimateUsd: 0.01}
allowedTools: [orders.look_up, orders.refund]
budget: {usdPerDay: 6000}
