# frozen_string_literal: true

# Attaches the reporters to RSpec, minitest and rake as they load. RUBYOPT loads this into every Ruby that a gate
# starts. Nothing is required from the standard library: that would choose a gem's version before Bundler does, and
# would let code pass that lacks a `require` of its own.
require_relative "channel"
require_relative "load_error"

# Reports results to mendgate.
module Mendgate
  # For each class of a tool, the file with its hooks, and what to do once it is defined.
  HOOKS = {
    "RSpec::Core::Runner" => ["rspec", ->(runner) { runner.prepend(RSpecRunner) }],
    "RSpec::Core::Reporter" => ["rspec", ->(reporter) { reporter.prepend(RSpecReporter) }],
    "Minitest::Runnable" => ["minitest", ->(_) { ::Minitest.singleton_class.prepend(MinitestMain) }],
    "Rake::Task" => ["rake", ->(task) { task.prepend(RakeTask) }],
    "Rake::Application" => ["rake", ->(application) { application.prepend(RakeApplication) }]
  }.freeze

  loaded = {}
  # A class may have a `name` of its own.
  name_of = Module.instance_method(:name)
  TracePoint.new(:class) do |point|
    file, attach = HOOKS[name_of.bind(point.self).call]
    next unless file

    # Under a path beside the tool's own, the tool leaves these lines out of the backtraces that it prints.
    path = point.path.sub(/\.rb\z/, "_mendgate.rb")
    loaded[file] ||= [TOPLEVEL_BINDING.eval(File.read("#{__dir__}/#{file}.rb"), path)]
    attach.call(point.self)
  end.enable

  at_exit { LoadFailure.report($!) }
end
