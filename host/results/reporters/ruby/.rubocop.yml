AllCops:
  TargetRubyVersion: 2.6
  NewCops: disable
  SuggestExtensions: false
Metrics:
  Enabled: false
Style/StringLiterals:
  EnforcedStyle: double_quotes
# The long names need a `require`.
Style/SpecialGlobalVars:
  Enabled: false
