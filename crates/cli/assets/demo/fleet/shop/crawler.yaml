id: crawler
name: Crawler
emoji: 🕷️
description: Simulated. Reads the price lists of suppliers, and now and then falls silent.
tags: [simulated]
owner: platform@example.com
type: tooling
role: specialist
team: platform
org: {title: Supplier Crawler, reportsTo: platform-lead}
capabilities: [crawling]
authority:
  maxAutonomousDollars: 0
  maxRiskTier: low
heartbeatTimeoutMs: 8000
sla: {uptimeTarget: 99.99, responseTimeMs: 5000, criticalDependencies: [stock-index]}
