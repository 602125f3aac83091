<?php

declare(strict_types=1);

namespace Mendgate;

use PHPUnit\Event\Facade;
use PHPUnit\Framework\TestResult;
use PHPUnit\TextUI\TestRunner;

/**
 * The way into PHPUnit. No option adds a listener in every version, and the version is not known before it starts.
 * But every version opens a TeamCity log just when listeners can be added, so the log goes through this filter.
 * The log itself is thrown away: it calls a risky test failed, and omits a data provider's error.
 */
final class Entry extends \php_user_filter
{
    private const OPTION = ['--log-teamcity', 'php://filter/write=mendgate/resource=php://memory'];

    private bool $listening = false;

    public static function attach(): void
    {
        register_shutdown_function([self::channel(), 'close']);
        stream_filter_register('mendgate', self::class);
        array_splice($_SERVER['argv'], 1, 0, self::OPTION);
    }

    /** PHPUnit 10 and later take subscribers until the run starts. */
    public function onCreate(): bool
    {
        $_SERVER['argv'] = array_values(array_diff($_SERVER['argv'], self::OPTION));
        $this->listening = class_exists(Facade::class, false);
        self::channel()->loaded = !$this->listening || !method_exists(Facade::class, 'instance');
        if (!self::channel()->loaded) {
            Facade::instance()->registerTracer(require __DIR__ . '/tracer.php');
        }
        return true;
    }

    /** PHPUnit 9 keeps its listeners in an object that is first within reach when it writes to the log. */
    public function filter($in, $out, &$consumed, $closing): int
    {
        while ($bucket = stream_bucket_make_writeable($in)) {
            $consumed += $bucket->datalen;
        }
        if (!$this->listening) {
            $this->listening = true;
            $calls = array_column(debug_backtrace(), null, 'class');
            if (isset($calls[TestResult::class], $calls[TestRunner::class])) {
                [$suite, $settings] = $calls[TestRunner::class]['args'];
                self::channel()->planned = count($suite);
                $listener = require __DIR__ . '/listener.php';
                $calls[TestResult::class]['object']->addListener($listener->following($settings, $suite->getName()));
            }
        }
        return PSFS_PASS_ON;
    }

    /** It is no static property, since PHPUnit can put those back after each test. */
    public static function channel(): Channel
    {
        static $channel;
        return $channel ??= new Channel();
    }
}
