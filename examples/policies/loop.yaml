budget:
  max_iterations: 10

policies:
  classifier: [datacheck/policy.wasm, default]
  budget:
    - default
    - use: earned-attempts/policy.wasm
      settings: { start: 2 }
  handoff:
    - default
    - use: code-owners/policy.wasm
      settings:
        teams: ["@acme/shop"]
        codeowners: |
          *          @acme/shop
          /billing/  @acme/payments
