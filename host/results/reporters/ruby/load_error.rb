# frozen_string_literal: true

module Mendgate
  # A file of minitest's tests that does not load, perhaps before minitest itself has.
  module LoadFailure
    TEST_FILE = %r{(?:\A|/)(?:test_[^/]*|[^/]*_test)\.rb\z}.freeze

    class << self
      # Whether minitest is to run at the end of the program, and whether it has begun to.
      attr_accessor :due, :began

      # The outermost test file that was loading when `error` was raised.
      def loading(error)
        return unless error

        frames = [error.cause, error].compact.flat_map do |each|
          [*(Channel.text(each.message)[/\A[^:\n]+/] if each.is_a?(SyntaxError)), *each.backtrace]
        end
        files = frames.map { |frame| Channel.relative(Channel.text(frame)[/\A[^:]*/]) }
        files.grep(TEST_FILE).grep_v(%r{\A\.\./|(\A|/)gems/}).last
      end

      # minitest starts at the end of a program, and not at all if that ends with an error.
      def report(error)
        return if began || Channel.busy || defined?(::RSpec::Core::Runner) || defined?(::Test::Unit)
        return if error.nil? || (error.is_a?(SystemExit) && error.success?)

        file = loading(error) || (Channel.relative($0) if due)
        return unless file

        channel = Channel.new("minitest")
        channel.build(file, error.is_a?(SystemExit) ? error.cause || error : error)
        channel.close(false)
      end
    end
  end
end
