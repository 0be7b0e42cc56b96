id: platform-lead
name: Platform Lead
emoji: 🛠️
description: Simulated. Keeps the data of the shop fresh.
tags: [simulated]
owner: platform@example.com
type: executive
role: lead
team: platform
org: {title: Head of Platform, reportsTo: coordinator}
capabilities: [planning]
authority:
  maxAutonomousDollars: 100
  maxRiskTier: medium
