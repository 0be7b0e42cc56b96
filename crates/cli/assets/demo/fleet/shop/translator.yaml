id: translator
name: Translator
emoji: 🌍
description: Simulated. Puts replies into the language of the customer.
tags: [simulated]
owner: support@example.com
type: shared-service
role: specialist
team: support
org: {title: Translator, reportsTo: support-lead}
capabilities: [translation]
authority:
  maxAutonomousDollars: 0
  maxRiskTier: low
instructions: Translate the message into French.
