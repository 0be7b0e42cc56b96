/** A manager and one report, as files for a fleet folder. */
export const SMALL_FLEET = {
  "chief.json": {
    id: "chief",
    name: "Chief",
    role: "orchestrator",
    team: "office",
    org: { title: "Chief of staff" },
    authority: { maxAutonomousDollars: -1, maxRiskTier: "high" },
  },
  "buyer.json": {
    id: "buyer",
    name: "Buyer",
    description: "Orders what the office runs out of.",
    role: "specialist",
    team: "supplies",
    org: { title: "Purchasing agent", reportsTo: "chief" },
    authority: {
      maxAutonomousDollars: 250.5,
      maxRiskTier: "medium",
      canModify: ["orders"],
      cannotModify: ["payroll"],
      requiresApprovalFor: ["new-supplier"],
    },
  },
};

export const BROKEN_CARD = '{\n  "id": "broken",\n  "name": oops\n}\n';
