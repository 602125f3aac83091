budget:
  max_iterations: 10

policies:
  classifier: [known-flakes/policy.wasm, default]
  budget:
    - default
    - use: earned-attempts/policy.wasm
      settings: { start: 2 }
  handoff:
    - default
    - use: code-owners/policy.wasm
      settings: { teams: ["@acme/shop"] }
