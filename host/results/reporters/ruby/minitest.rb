# frozen_string_literal: true

module Mendgate
  # One run of minitest.
  class MinitestRun
    class << self
      attr_accessor :current
    end

    attr_writer :reached_end

    # An `exit` while files load leaves the later ones out, and minitest runs the rest.
    def initialize(ending)
      @channel = Channel.new("minitest")
      @exited_in = LoadFailure.loading(ending)
      @channel.build(@exited_in, ending) if @exited_in
      @reached_end = @stopped = false
      @running = {}
      @tests = nil
    end

    def planned?
      !@tests.nil?
    end

    def plan
      keys = ::Minitest::Runnable.runnables.flat_map do |suite|
        # `runnable_methods` would draw random numbers, and so change the order of the run.
        suite.methods_matching(/^test_/).sort.map { |method| key(suite, method) }
      end
      @tests = keys.to_h { |key| [key, describe(*key)] }
      Channel.number_repeats(@tests.values)
    end

    # The options with a filter for the tests that were asked for, unless they have one. Its name changed in 6.0.
    def narrow(options)
      wanted = @tests.select { |_, test| Channel.wanted?(test) }.keys.map { |suite, method| "#{suite}##{method}" }
      return options if !Channel.narrowed? || wanted.empty? || options[:filter] || options[:include]

      filter = /\A#{Regexp.union(wanted)}\z/
      options.merge(filter: filter, include: filter)
    end

    # Rails's parallel workers send a stand-in for the class.
    def started(suite, method)
      return unless suite.is_a?(Module) && suite.method_defined?(method)

      @channel.running(@running[[suite.name, method]] = find(key(suite, method)))
    end

    def finished(result)
      name = result.respond_to?(:klass) ? result.klass : result.class.name
      test = @running.delete([name, result.name]) || find([name, result.name, result.source_location])
      failure = result.failures.grep_v(::Minitest::Skip).first
      outcome = result.skipped? ? "skipped" : "passed"
      @channel.result(test, failure ? "failed" : outcome, failure.respond_to?(:error) ? failure.error : failure)
    end

    def stop
      @stopped = true
    end

    def close
      @channel.close(@reached_end && !@stopped && !@exited_in) if @running.empty?
    end

    private

    def key(suite, method)
      [suite.name, method, suite.instance_method(method).source_location]
    end

    def find(key)
      @tests[key] || describe(*key)
    end

    # `it` puts its position into the name of its method.
    def describe(suite, method, place)
      name = method.to_s.sub(/\Atest_\d{4,}_/, "")
      Channel.test(place&.first, "#{Channel.text(suite)}::#{Channel.text(name)}", name)
    end
  end

  # Extends the reporter that passes results to all the others, which plugins replace.
  module MinitestReporter
    def prerecord(suite, method)
      MinitestRun.current&.started(suite, method)
      super
    end

    # Fail-fast plugins, and Rails's option, raise an interrupt from here.
    def record(result)
      MinitestRun.current&.finished(result)
      super
    rescue Interrupt
      MinitestRun.current&.stop
      raise
    end
  end

  # Goes before the methods of Minitest itself.
  module MinitestMain
    def autorun(*)
      LoadFailure.due = true
      super
    end

    def run(*)
      return super if Channel.busy

      begin
        LoadFailure.began = true
        MinitestRun.current = MinitestRun.new($!)
        super
      ensure
        MinitestRun.current&.close
        MinitestRun.current = nil
      end
    end

    # Which of these there is depends on the version.
    %i[__run run_all_suites].each do |name|
      define_method(name) do |reporter, options|
        run = MinitestRun.current
        return super(reporter, options) if run.nil? || run.planned?

        run.plan
        super(reporter.extend(MinitestReporter), run.narrow(options)).tap { run.reached_end = true }
      end
    end
  end
end
