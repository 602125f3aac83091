<?php

// Listens to PHPUnit 9.

declare(strict_types=1);

namespace Mendgate;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\ErrorTestCase;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestFailure;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Framework\Warning;
use PHPUnit\Framework\WarningTestCase;
use PHPUnit\Util\Filter;
use Throwable;

return new class implements TestListener {
    /** @var array<string, mixed> */
    private array $settings;
    /** The name of the innermost suite: a class, or `CLASS::METHOD` for a test that has a data provider. */
    private string $suite = '';
    private bool $hasResult = false;

    /** @param array<string, mixed> $settings */
    public function following(array $settings, string $suite): self
    {
        $this->settings = $settings;
        $this->suite = $suite;
        return $this;
    }

    public function startTestSuite(TestSuite $suite): void
    {
        $this->suite = $suite->getName();
    }

    public function endTestSuite(TestSuite $suite): void
    {
        $this->suite = explode('::', $suite->getName())[0];
    }

    public function startTest(Test $test): void
    {
        $this->hasResult = false;
        if (!self::standsForError($test)) {
            Entry::channel()->running($this->describe($test));
        }
    }

    public function endTest(Test $test, float $time): void
    {
        if (!$this->hasResult) {
            Entry::channel()->result($this->describe($test), 'passed');
        }
    }

    public function addError(Test $test, Throwable $t, float $time): void
    {
        $this->report($test, 'failed', $t);
    }

    public function addFailure(Test $test, AssertionFailedError $e, float $time): void
    {
        $this->report($test, 'failed', $e);
    }

    public function addWarning(Test $test, Warning $e, float $time): void
    {
        $this->report($test, empty($this->settings['failOnWarning']) ? 'passed' : 'failed', $e);
    }

    public function addRiskyTest(Test $test, Throwable $t, float $time): void
    {
        $this->report($test, empty($this->settings['failOnRisky']) ? 'passed' : 'failed', $t);
    }

    public function addIncompleteTest(Test $test, Throwable $t, float $time): void
    {
        $this->report($test, 'skipped', $t);
    }

    public function addSkippedTest(Test $test, Throwable $t, float $time): void
    {
        $this->report($test, 'skipped', $t);
    }

    private function report(Test $test, string $outcome, Throwable $error): void
    {
        $this->hasResult = true;
        [$channel, $described] = [Entry::channel(), $this->describe($test)];
        $message = TestFailure::exceptionToString($error);
        if (!self::standsForError($test)) {
            $channel->result($described, $outcome, $message, Filter::getFilteredStacktrace($error));
            return;
        }
        $channel->settle($described);
        if ($outcome === 'failed') {
            $channel->build($described, $message);
        }
    }

    /** PHPUnit puts such a test in the place of one that it cannot build, as when a data provider fails. */
    private static function standsForError(Test $test): bool
    {
        return $test instanceof ErrorTestCase || $test instanceof WarningTestCase;
    }

    /** @return array<string, string> */
    private function describe(Test $test): array
    {
        if (!$test instanceof TestCase) {
            return Entry::channel()->test($test->getName(), '', '');
        }
        [$class, $method] = [get_class($test), $test->getName(false)];
        if (strpos($class, 'PHPUnit\\Framework\\') === 0) {
            [$class, $method] = explode('::', $this->suite) + [1 => $method];
        }
        $file = class_exists($class, false) ? (new \ReflectionClass($class))->getFileName() : getcwd();
        return Entry::channel()->test($file, $class, $method, $test->usesDataProvider() ? $test->dataName() : null);
    }
};
