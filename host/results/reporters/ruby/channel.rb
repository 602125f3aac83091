# frozen_string_literal: true

module Mendgate
  # The record of one run, as JSON lines. While one is open, other runs in this process are some test's own business.
  class Channel
    SCRATCH = File.dirname(__dir__)
    SETTINGS = File.read("#{SCRATCH}/settings.json", encoding: "UTF-8")
    STRING = /"((?:[^"\\]|\\.)*)"/.freeze
    ROOT = File.realpath(SETTINGS[/"root":#{STRING}/, 1].gsub(/\\(.)/, '\1'))
    ADDITIONS = SETTINGS[/"additions":\{.*?\}/].scan(/#{STRING}:#{STRING}/)
    # The ids of the tests that were asked for, still written as JSON.
    ONLY = SETTINGS[/"only":\[((?:#{STRING},?)*)\]/, 1].scan(STRING).to_h { |(id)| ["\"#{id}\"", true] }
    ESCAPES = "\"\\\b\t\n\f\r".chars.to_h { |char| [char, char.inspect[1..-2]] }.freeze
    # Tests replace these, with mocks and with fake file systems.
    PID = Process.method(:pid)
    EXPAND = File.method(:expand_path)
    START = Dir.pwd

    class << self
      attr_accessor :busy

      # A part of the tests would miss a coverage threshold.
      def narrowed?
        !ONLY.empty? && !defined?(::SimpleCov)
      end

      def wanted?(test)
        ONLY.key?(json(test[:id]))
      end

      def note_broke_off
        File.write("#{SCRATCH}/broke-off", "")
      end

      # The path from the working folder.
      def relative(path)
        parts, root = [EXPAND.call(path.to_s, START), ROOT].map { |whole| whole.split("/") }
        shared = parts.zip(root).take_while { |own, other| own == other }.size
        (([".."] * (root.size - shared)) + parts.drop(shared)).join("/")
      end

      # Describes a test. An object's address would differ from run to run.
      def test(file, title, name)
        file = text(relative(file))
        { id: "#{file}::#{text(title).gsub(/:0x\h{8,}/, '')}", name: name, file: file }
      end

      # Tells apart tests that share an id. They must be in the order of the source, not of the run.
      def number_repeats(tests)
        tests.group_by { |test| test[:id] }.each_value do |same|
          same.drop(1).each.with_index(2) { |test, number| test[:id] += " ##{number}" }
        end
      end

      def text(value)
        value.to_s.dup.force_encoding("UTF-8").scrub
      end

      def json(value)
        case value
        when nil then "null"
        when true, false, Integer then value.to_s
        when Hash then "{#{value.map { |key, item| "#{json(key)}:#{json(item)}" }.join(',')}}"
        else "\"#{text(value).gsub(/["\\\x00-\x1f]/) { |char| ESCAPES[char] || format('\u%04x', char.ord) }}\""
        end
      end
    end

    def initialize(runner)
      Channel.busy = true
      hide_additions
      @pid = PID.call
      @file = File.open("#{SCRATCH}/events.#{Random.urandom(8).unpack1('H*')}", "ab")
      @file.sync = true
      write(event: "start", runner: runner)
    end

    def running(test)
      write(event: "running", **test)
    end

    def result(test, outcome, error = nil)
      write(event: "test", outcome: outcome, **test, **explain(error, test[:file]))
    end

    def build(file, error, part = nil)
      write(event: "build", id: [file, *part].join("::"), name: part || file, file: file, **explain(error, file))
    end

    def close(complete)
      write(event: "end", complete: complete)
      Channel.busy = false
    end

    private

    # A forked test that returns into the runner must not report twice.
    def write(event)
      @file.write("#{Channel.json(event)}\n") if PID.call == @pid
    end

    def explain(error, file)
      return {} unless error

      places = (error.backtrace || []).map { |frame| Channel.text(frame).match(/\A(.+?):(\d+)/) }.compact
      place = places.find { |found| Channel.relative(found[1]) == file }
      { message: "#{error.class}: #{Channel.text(error.message).strip[0, 1000]}", line: place && place[2].to_i }
    end

    # Bundler keeps two copies of the environment, from which it starts programs outside the bundle.
    def hide_additions
      environments = [ENV, *(defined?(::Bundler::ORIGINAL_ENV) ? [::Bundler::ORIGINAL_ENV] : [])]
      environments.reject(&:frozen?).product(ADDITIONS, ["", "BUNDLER_ORIG_"]) do |environment, (name, added), prefix|
        value = environment[prefix + name]
        next unless value&.include?(added)

        rest = value.sub(/#{Regexp.escape(added)}[ :]|[ :]?#{Regexp.escape(added)}/, "")
        rest.empty? && prefix.empty? ? environment.delete(name) : environment[prefix + name] = rest
      end
    end
  end
end
