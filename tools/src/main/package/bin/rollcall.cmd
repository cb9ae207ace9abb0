@echo off
rem Starts Rollcall on Windows. The shell script beside it explains each option.
setlocal DisableDelayedExpansion
for %%I in ("%~dp0..") do set "rollcall_root=%%~fI"

set "rollcall_java="
if defined JAVA_HOME call :try_java "%JAVA_HOME:"=%\bin"
set "rollcall_path=%PATH:"=%"
for %%D in ("%rollcall_path:;=" "%") do if not defined rollcall_java call :try_java %%D
if not defined rollcall_java goto no_java

set "rollcall_options=%rollcall_root%\lib\jvm\%~1.options"
if not exist "%rollcall_options%" set "rollcall_options=%rollcall_root%\lib\jvm\default.options"

set "rollcall_cache=%LOCALAPPDATA%\rollcall\cache\%rollcall_root::=%\%rollcall_java::=%"
set "rollcall_name=classes.jsa"
if "%~1"=="mcp" set "rollcall_name=mcp.jsa"
set "rollcall_archive=-Drollcall.cache.unfit=true"
if exist "%rollcall_cache%\%rollcall_name%" set "rollcall_archive=-XX:SharedArchiveFile=%rollcall_cache%\%rollcall_name%"

"%rollcall_java%" "@%rollcall_root%\lib\jvm\common.options" "@%rollcall_options%" "%rollcall_archive%" "-Drollcall.cache=%rollcall_cache%" "-Drollcall.launcher=%~f0" %ROLLCALL_JAVA_OPTS% -jar "%rollcall_root%\lib\rollcall-tools.jar" %*
exit /b %ERRORLEVEL%

rem Oracle's java.exe on the PATH has no release file to give its version, and is taken as it is.
:try_java
if not exist "%~1\java.exe" exit /b
set "rollcall_version=17"
if exist "%~1\..\release" for /f "usebackq tokens=1,2 delims==.-" %%A in ("%~1\..\release") do if "%%A"=="JAVA_VERSION" set rollcall_version=%%B
set rollcall_version=%rollcall_version:"=%
if %rollcall_version% geq 17 set "rollcall_java=%~1\java.exe"
exit /b

:no_java
echo rollcall: needs Java 17 or later, and found none in JAVA_HOME or on the PATH. 1>&2
exit /b 1
