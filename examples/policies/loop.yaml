policies:
  classifier: [known-flakes/policy.wasm, default]
  budget:
    # It picks among `repairers`. The first pick stands, so it comes before the default.
    - use: repairer-ladder/policy.wasm
      settings: { start_at: { TIMEOUT_INFINITE_LOOP: dear } }
    - default
  reader: terraform-test/policy.wasm
  handoff:
    - default
    - use: code-owners/policy.wasm
      settings: { teams: ["@acme/shop"] }
