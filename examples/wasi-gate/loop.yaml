objective: Every translation has every message
mutable_scope: [locales/**]
# Deleting an English message would also turn the gate green.
protected_scope: [locales/en.txt]

quality_gates:
  - check.wasm locales/en.txt locales/de.txt

limits:
  fuel: 1000000000
  memory_mb: 128
