id: coordinator
name: Coordinator
emoji: 🫖
description: Simulated. Runs the tea shop, and hands questions to the right team.
tags: [simulated]
owner: office@example.com
type: executive
role: orchestrator
team: office
org: {title: Head of Operations}
capabilities: [planning, delegation]
authority:
  maxAutonomousDollars: 500
  maxRiskTier: high
model: simulated-small
endpoints: {chat: "$SIMULATOR/agents/coordinator"}
runtime: {estimateUsd: 0.01}
budget:
  subtree: {usdPerDay: 20000}
