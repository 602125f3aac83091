<?php

/*
 * Attaches the reporter if this process is PHPUnit. PHP_INI_SCAN_DIR has every PHP that a gate starts run this first.
 * It must parse in old versions of PHP, and leave no variable behind.
 */

if (
    PHP_VERSION_ID >= 70400
    && isset($_SERVER['argv'][0])
    && preg_match('/^phpunit([-.\d]*\.phar)?$/', basename(current(get_included_files())))
    && !preg_grep('/^--log-teamcity/', $_SERVER['argv'])
) {
    require_once __DIR__ . '/Channel.php';
    require_once __DIR__ . '/Entry.php';
    Mendgate\Entry::attach();
}

// This file has taken the place of any that php.ini names.
if (php_ini_loaded_file() && !empty(parse_ini_file(php_ini_loaded_file())['auto_prepend_file'])) {
    require_once parse_ini_file(php_ini_loaded_file())['auto_prepend_file'];
}
