<?php

// Listens to PHPUnit 10.1 and later.

declare(strict_types=1);

namespace Mendgate;

use PHPUnit\Event\Code\Test;
use PHPUnit\Event\Event;
use PHPUnit\Event\Tracer\Tracer;
use PHPUnit\TestRunner\TestResult\Facade as Results;
use PHPUnit\TextUI\Configuration\Registry;

return new class implements Tracer {
    /** What a `failOn` setting makes a failure, and the lists of it that PHPUnit keeps. */
    private const ISSUES = [
        'Warning' => ['warnings', 'phpWarnings'],
        'Notice' => ['notices', 'phpNotices'],
        'Deprecation' => ['deprecations', 'phpDeprecations'],
    ];

    /** @var array<string, Event> The event that started each class's suite. */
    private array $classes = [];

    public function trace(Event $event): void
    {
        $channel = Entry::channel();
        switch (substr(get_class($event), strlen('PHPUnit\\Event\\'))) {
            case 'TestSuite\Loaded':
                $channel->loaded = true;
                break;
            case 'TestRunner\ExecutionStarted':
                $channel->planned = $event->testSuite()->count();
                break;
            case 'TestSuite\Started':
                $this->classes[$event->testSuite()->name()] = $event;
                break;
            case 'TestSuite\Skipped':
                foreach ($event->testSuite()->tests() as $test) {
                    $channel->result(self::describe($test), 'skipped');
                }
                break;
            case 'Test\PreparationStarted':
                $channel->running(self::describe($event->test()));
                break;
            case 'Test\Passed':
                $channel->result(self::describe($event->test()), 'passed');
                break;
            case 'Test\Skipped':
            case 'Test\MarkedIncomplete':
                $channel->result(self::describe($event->test()), 'skipped');
                break;
            case 'Test\Failed':
            case 'Test\Errored':
            case 'Test\AttemptFailed':
            case 'Test\AttemptErrored':
                $error = $event->throwable();
                $channel->result(self::describe($event->test()), 'failed', $error->description(), $error->stackTrace());
                break;
            case 'Test\PhpunitErrorTriggered':
                $channel->build(self::describe($event->test()), $event->message());
                break;
            case 'Test\BeforeFirstTestMethodErrored':
            case 'Test\BeforeFirstTestMethodFailed':
            case 'Test\AfterLastTestMethodErrored':
            case 'Test\AfterLastTestMethodFailed':
                $this->failClass($event);
                break;
            case 'Application\Finished':
                if ($event->shellExitCode() !== 0) {
                    self::failIssues();
                }
        }
    }

    private function failClass(Event $event): void
    {
        [$channel, $class] = [Entry::channel(), $event->testClassName()];
        $file = (new \ReflectionClass($class))->getFileName();
        $channel->build($channel->test($file, $class, ''), $event->throwable()->description());
        foreach (isset($this->classes[$class]) ? $this->classes[$class]->testSuite()->tests() : [] as $test) {
            $channel->settle(self::describe($test));
        }
    }

    /** Otherwise a test that already failed would seem to explain the exit code. */
    private static function failIssues(): void
    {
        [$channel, $result] = [Entry::channel(), Results::result()];
        foreach (self::failsOn('Risky') ? $result->testConsideredRiskyEvents() : [] as [$event]) {
            $channel->result(self::describe($event->test()), 'failed', $event->message());
        }
        foreach (self::ISSUES as $kind => $lists) {
            foreach (self::failsOn($kind) ? $lists : [] as $list) {
                foreach (method_exists($result, $list) ? $result->$list() : [] as $issue) {
                    foreach ($issue->triggeringTests() as ['test' => $test]) {
                        $channel->result(self::describe($test), 'failed', "$kind: {$issue->description()}");
                    }
                }
            }
        }
    }

    private static function failsOn(string $kind): bool
    {
        $isSet = fn (string $name): bool => method_exists(Registry::get(), $name) && Registry::get()->$name();
        return ($isSet("failOn$kind") || $isSet('failOnAllIssues')) && !$isSet("doNotFailOn$kind");
    }

    /** @return array<string, string> */
    private static function describe(Test $test): array
    {
        if (!$test->isTestMethod()) {
            return Entry::channel()->test($test->file(), '', '');
        }
        $data = $test->testData();
        $row = $data->hasDataFromDataProvider() ? $data->dataFromDataProvider()->dataSetName() : null;
        $file = (new \ReflectionClass($test->className()))->getFileName();
        return Entry::channel()->test($file, $test->className(), $test->methodName(), $row);
    }
};
