# frozen_string_literal: true

module Mendgate
  # One run of RSpec.
  class RSpecRun
    class << self
      attr_accessor :current
    end

    def initialize
      @channel = Channel.new("rspec")
      @tests = @waiting = @running = nil
    end

    # Ids are given before any filter applies, so that they are the same in every run.
    def plan(world)
      @tests = {}.compare_by_identity
      sources = Hash.new { |known, file| known[file] = File.file?(file) ? File.binread(file).lines : [] }
      world.all_examples.each { |example| @tests[example] = describe(example, sources) }
      Channel.number_repeats(@tests.values)
      selected = world.all_example_groups.map { |group| world.filtered_examples[group] }
      selected.each { |examples| examples.select! { |example| Channel.wanted?(@tests[example]) } } if Channel.narrowed?
      @waiting = {}.compare_by_identity
      selected.flatten(1).each { |example| @waiting[example] = true }
    end

    def started(example)
      return unless @tests&.key?(example)

      @running = example
      @channel.running(@tests[example])
    end

    def finished(example)
      return unless @tests&.key?(example)

      @running = nil
      @waiting.delete(example)
      result = example.execution_result
      @channel.result(@tests[example], outcome(example), result.exception)
    end

    # An error while a file loads, or in a hook around a group or the suite.
    def failed_outside_examples(error, context)
      return if @running

      file = context[/loading (.+?)(?:\.(?:$| - Did you mean)| an `exit`)/, 1]
      return @channel.build(Channel.relative(file), error) if file

      place = (error.backtrace || []).map { |frame| Channel.relative(frame[/\A[^:]*/]) }.grep(%r{(\A|/)spec/}).first
      @channel.build(place || ".", error, context[/`(.+?)`/, 1] || "outside examples")
    end

    def close
      @channel.close(@waiting ? @waiting.empty? : false) unless @running
    end

    private

    def describe(example, sources)
      metadata = example.metadata
      name = metadata[:description].to_s
      name = source_of(metadata, sources) if name.empty?
      groups = example.example_group.parent_groups.reverse.map(&:description)
      title = [*groups, name].map { |part| Channel.text(part) }.reject(&:empty?).join(" > ")
      Channel.test(metadata[:rerun_file_path], title, name)
    end

    # RSpec names an example with no description by its line number, or by the last matcher that it reached.
    def source_of(metadata, sources)
      first, second = sources[metadata[:absolute_file_path]].drop(metadata[:line_number] - 1).first(2)
      Channel.text(first&.match?(/(\bdo|\{)\s*\z/) ? second : first).strip
    end

    # A dry run calls every example passed. The attempts are rspec-retry's.
    def outcome(example)
      status = example.execution_result.status
      return "failed" if status == :failed || example.metadata[:retry_attempts].to_i.positive?

      status == :passed && !::RSpec.configuration.dry_run? ? "passed" : "skipped"
    end
  end

  # Goes before RSpec::Core::Runner.
  module RSpecRunner
    def run(*)
      return super if Channel.busy

      begin
        RSpecRun.current = @mendgate = RSpecRun.new
        super
      ensure
        RSpecRun.current = nil
        @mendgate&.close
      end
    end

    def run_specs(*)
      @mendgate.plan(world) if defined?(@mendgate)
      super
    end
  end

  # Goes before RSpec::Core::Reporter. A formatter of our own would take the place of the default one.
  module RSpecReporter
    def example_started(example)
      RSpecRun.current&.started(example)
      super
    end

    def example_finished(example)
      RSpecRun.current&.finished(example)
      super
    end

    def notify_non_example_exception(error, context)
      RSpecRun.current&.failed_outside_examples(error, context)
      super
    end
  end
end
