id: analyst
name: Analyst
emoji: 📈
description: Simulated. Looks for patterns in sales, and writes them down.
tags: [simulated]
owner: growth@example.com
type: shared-service
role: specialist
team: growth
org: {title: Sales Analyst, reportsTo: growth-lead}
capabilities: [analysis]
authority:
  maxAutonomousDollars: 0
  maxRiskTier: low
budget: {tokensPerDay: 5000000}
