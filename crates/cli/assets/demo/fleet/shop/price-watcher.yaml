id: price-watcher
name: Price Watcher
emoji: 🏷️
description: Simulated. Compares prices, and stands in for the crawler.
tags: [simulated]
owner: platform@example.com
type: tooling
role: intern
team: platform
org: {title: Price Analyst, reportsTo: platform-lead}
capabilities: [crawling, analysis]
authority:
  maxAutonomousDollars: 0
  maxRiskTier: low
