# frozen_string_literal: true

module Mendgate
  # Notes which of rake's tasks ran.
  module RakeTask
    attr_reader :mendgate_executed

    def execute(*)
      @mendgate_executed = true
      super
    end
  end

  # Leaves a note if a task fails while others, which may have had tests to run, are still to come.
  module RakeApplication
    def top_level
      super
    rescue StandardError, SystemExit
      asked = top_level_tasks.map { |text| lookup(parse_task_string(text).first) }.compact
      waiting = (asked + asked.flat_map(&:all_prerequisite_tasks)).reject(&:mendgate_executed)
      Channel.note_broke_off if waiting.any? { |task| task.actions.any? && !task.is_a?(Rake::FileTask) }
      raise
    end
  end
end
