<?php

declare(strict_types=1);

namespace Mendgate;

/** The record of one run, as JSON lines. */
final class Channel
{
    /** How many tests are to run, once that is known. */
    public ?int $planned = null;
    /** Whether the test files have been loaded. */
    public bool $loaded = false;
    /** @var array<string, true> The ids of the tests that have a result, or that a build error stands for. */
    private array $settled = [];
    private ?string $running = null;
    private string $root;
    private int $pid;
    /** @var resource|null */
    private $file = null;

    public function __construct()
    {
        $settings = json_decode(file_get_contents(dirname(__DIR__) . '/settings.json'), true);
        $this->root = realpath($settings['root']);
        $this->pid = getmypid();
        foreach (['PHP_INI_SCAN_DIR' => __DIR__ . ':'] + $settings['additions'] as $name => $added) {
            self::hide($name, $added);
        }
    }

    /**
     * @param int|string|null $row the key of its data set
     * @return array<string, string>
     */
    public function test(string $file, string $class, string $method, $row = null): array
    {
        $file = $this->relative($file);
        $id = implode('::', array_filter([$file, $class, $method])) . ($row === null ? '' : "[$row]");
        return ['id' => $id, 'name' => $method ?: $class ?: $file, 'file' => $file];
    }

    /** @param array<string, string> $test */
    public function running(array $test): void
    {
        $this->running = $test['id'];
        $this->write(['event' => 'running'] + $test);
    }

    /**
     * @param array<string, string> $test
     * @param string $trace lines of `FILE:LINE`
     */
    public function result(array $test, string $outcome, string $message = '', string $trace = ''): void
    {
        $this->settle($test);
        $line = preg_match('~' . preg_quote($test['file'], '~') . ':(\d+)~', $trace, $found) ? (int) $found[1] : null;
        $message = substr($message, 0, 1000);
        $this->write(['event' => 'test'] + compact('outcome', 'message', 'line') + $test);
    }

    /** @param array<string, string> $test */
    public function build(array $test, string $message): void
    {
        $this->write(['event' => 'build', 'message' => substr($message, 0, 1000)] + $test);
    }

    /** @param array<string, string> $test */
    public function settle(array $test): void
    {
        $this->settled[$test['id']] = true;
        $this->running = null;
    }

    /** PHP calls this at the end, even after `exit` or a fatal error. */
    public function close(): void
    {
        if (!$this->loaded) {
            $this->reportLoadError();
        }
        if (($this->file !== null || $this->planned !== null) && $this->running === null) {
            $complete = $this->planned !== null && count($this->settled) >= $this->planned;
            $this->write(['event' => 'end', 'complete' => $complete]);
        }
    }

    /** PHPUnit stops at a test file that does not load. One that only lists tests, or shows its help, is no run. */
    private function reportLoadError(): void
    {
        $files = preg_grep('~^' . preg_quote($this->root, '~') . '(?!.*/vendor/)/.*Test\.php$~', get_included_files());
        if ($files && !preg_grep('/^--list-/', $_SERVER['argv'])) {
            $error = error_get_last() ?? ['type' => 0];
            $isFatal = $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR);
            $this->build($this->test(end($files), '', ''), $isFatal ? $error['message'] : 'the file did not load');
        }
    }

    /** @param array<string, mixed> $event */
    private function write(array $event): void
    {
        // A forked test that returns into the runner must not report twice.
        if (getmypid() !== $this->pid) {
            return;
        }
        if ($this->file === null) {
            $this->file = fopen(dirname(__DIR__) . '/events.' . bin2hex(random_bytes(8)), 'x');
            $this->write(['event' => 'start', 'runner' => 'phpunit']);
        }
        fwrite($this->file, json_encode($event, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
    }

    private function relative(string $path): string
    {
        [$parts, $root] = [explode('/', $path), explode('/', rtrim($this->root, '/'))];
        while ($parts && $root && $parts[0] === $root[0]) {
            array_shift($parts);
            array_shift($root);
        }
        return str_repeat('../', count($root)) . implode('/', $parts);
    }

    private static function hide(string $name, string $added): void
    {
        $quoted = preg_quote($added, '~');
        $rest = preg_replace("~{$quoted}[ :]?|[ :]{$quoted}$~", '', (string) getenv($name), 1, $count);
        if ($count === 0) {
            return;
        }
        putenv($rest === '' ? $name : "$name=$rest");
        unset($_SERVER[$name], $_ENV[$name]);
        if ($rest !== '') {
            $_SERVER[$name] = $_ENV[$name] = $rest;
        }
    }
}
