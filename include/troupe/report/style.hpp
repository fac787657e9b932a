#pragma once

// The style sheets. They name only fonts that a system has already.

#include <string_view>

namespace troupe::report {

/// How many series have a colour of their own.
inline constexpr int colours = 8;

/// For a page and for a chart alone.
inline constexpr std::string_view chart_style = R"(
:root{color-scheme:light dark;
--ground:#f4f5f7;--paper:#fff;--ink:#1b2029;--muted:#5d6675;--rule:#e3e6eb;--frame:#aab1bd;
--good:#1556b8;--bad:#b93a12;--c0:#2b6fdb;--c1:#e2711d;--c2:#12967a;--c3:#cf3e6b;--c4:#8459cf;
--c5:#b8940a;--c6:#2aa9d2;--c7:#6b7280}
@media (prefers-color-scheme:dark){:root{
--ground:#0d1015;--paper:#171b22;--ink:#e7eaf0;--muted:#9ba4b4;--rule:#2a303b;--frame:#566070;
--good:#2f6fd6;--bad:#c2491f;--c0:#649ff7;--c1:#f5944a;--c2:#35c2a0;--c3:#f2739a;--c4:#ae8cf2;
--c5:#dcc043;--c6:#6fd3f2;--c7:#a3abb8}}
:root{font-family:Inter,-apple-system,"Segoe UI",Roboto,"Helvetica Neue",Arial,sans-serif}
svg{overflow:visible}
text{font-size:12px;fill:var(--muted)}
.ink{fill:var(--ink)}.strong{fill:var(--ink);font-weight:600}.title{font-size:16px}
.middle{text-anchor:middle}.end{text-anchor:end}
.paper{fill:var(--paper);stroke:var(--rule)}
.grid{stroke:var(--rule)}.frame{stroke:var(--frame)}.grid,.frame{shape-rendering:crispEdges}
.c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}
.c4{color:var(--c4)}.c5{color:var(--c5)}.c6{color:var(--c6)}.c7{color:var(--c7)}
.line{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;
vector-effect:non-scaling-stroke}
.d1 .line{stroke-dasharray:7 4}.d2 .line{stroke-dasharray:2 3}
.d3 .line{stroke-dasharray:9 3 2 3}
.band{fill:currentColor;opacity:.12}.bar{fill:currentColor}.dot{fill:currentColor;opacity:.4}
.whisker{stroke:currentColor;stroke-width:1.5;opacity:.65}
.mark{fill:currentColor;stroke:var(--paper);stroke-width:1}
.cell{stroke:var(--paper);stroke-width:2}.good{fill:var(--good)}.bad{fill:var(--bad)}
.value{font-size:11px;text-anchor:middle;fill:var(--ink);pointer-events:none}
.on-colour{fill:#fff}.faint{fill:var(--frame)}
)";

inline constexpr std::string_view page_style = R"(
*{box-sizing:border-box}
body{margin:0 auto;max-width:1160px;padding:40px 24px;background:var(--ground);color:var(--ink);
font-size:15px;line-height:1.45;overflow-wrap:anywhere;-webkit-text-size-adjust:100%}
h1{margin:0;font-size:28px;line-height:1.2;letter-spacing:-.02em}
h2{margin:0;font-size:17px;letter-spacing:-.01em}
h3{margin:0 0 4px;font-size:13px}
p{margin:4px 0 0;max-width:52em;color:var(--muted)}
section p{font-size:13.5px}
dl,dd{margin:0}dt,small{color:var(--muted);font-size:12.5px}small{display:block;font-weight:400}
.settings{display:flex;flex-wrap:wrap;gap:6px;margin-top:14px}
.settings div{padding:2px 10px;border:1px solid var(--rule);border-radius:12px;
background:var(--paper);font-size:12.5px}
.settings dt,.settings dd{display:inline}.settings dd{margin-left:5px;font-weight:500}
.headlines,main{display:flex;flex-wrap:wrap;gap:16px;margin-top:16px}
.headlines{margin-top:24px}
.headlines div,section{min-width:0;border:1px solid var(--rule);border-radius:12px;
background:var(--paper)}
.headlines div{flex:1 1 150px;padding:14px 22px}
.headlines dd{font-size:26px;font-weight:600;letter-spacing:-.02em;line-height:1.25}
.headlines small{letter-spacing:0;line-height:1.4}
section{flex:1 1 100%;padding:20px 22px}section.half{flex-basis:340px}
.legend{display:flex;flex-wrap:wrap;gap:4px 18px;margin-top:14px;font-size:13px}
.legend svg{margin-right:6px}
.panels{display:grid;gap:22px 28px;margin-top:16px}
.panels figure{margin:0;min-width:0}.scroll{overflow-x:auto}
.plot{box-sizing:content-box}.plot svg{display:block}
.sample{display:flex;align-items:center;gap:12px;margin-bottom:8px}
.sample img{flex:none;width:64px;height:64px;border:1px solid var(--rule);border-radius:6px;
object-fit:contain;image-rendering:pixelated}
.sample h3{margin:0}
table{width:100%;margin-top:12px;border-collapse:collapse;font-size:13.5px;
font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{padding:7px 0 7px 14px;border-bottom:1px solid var(--rule);text-align:right}
td{white-space:nowrap}th{font-weight:400}
thead th{border-color:var(--frame);color:var(--muted);font-size:12.5px;vertical-align:bottom}
th:first-child{position:sticky;left:0;min-width:7.5em;padding:7px 6px 7px 0;
background:var(--paper);text-align:left}
tbody tr:last-child *{border-bottom:0}
td.best{color:var(--c0);font-weight:700}
summary{margin-top:10px;color:var(--muted);font-size:13px;cursor:pointer}
ul{margin:10px 0 0;padding-left:20px;font-size:13.5px}
footer{margin-top:20px;color:var(--muted);font-size:12.5px}
@media (max-width:600px){body{padding:24px 10px}header{padding:0 4px}h1{font-size:23px}
.headlines,main{gap:10px}main{margin-top:10px}section{padding:16px 12px}
th,td{padding-left:10px}table{font-size:13px}
.headlines div{padding:12px}.headlines dd{font-size:22px}}
@media print{section{break-inside:avoid}}
)";

}  // namespace troupe::report
